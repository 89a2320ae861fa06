import struct

import numpy as np
import pytest

from dxilkit.cbuffer.host.dtypes import to_dtype
from dxilkit.errors import DxilError
from dxilkit.tables.decoded import decode
from tests.support.declared import layout

SCENE = """struct Light { float3 color; }; struct Flags { uint a : 3; int b : 4; };
    cbuffer Scene { float w[2]; bool on; Light lights[2]; int tail; float2x3 m; row_major float2x3 r; Flags f; }"""


def values(each, data):
    table = decode(each, data)
    return dict(zip(table["path"], table["value"], strict=True))


def test_what_is_written_through_the_dtype_is_what_the_shader_reads():
    each = layout(SCENE)
    record = np.zeros((), to_dtype(each))
    record["on"], record["tail"] = 256, -4
    record["w"]["value"] = [1, 2]
    record["lights"]["color"] = [[1, 2, 3], [4, 5, 6]]
    record["m"]["value"] = [[1, 4], [2, 5], [3, 6]]
    record["r"]["value"] = [[1, 2, 3], [4, 5, 6]]
    record["f"]["a|b"] = 0b1110_101
    assert record.nbytes == 160
    assert struct.unpack_from("<fI", record.tobytes(), 16) == (2, 256)
    assert values(each, record) == {
        "w": [1, 2],
        "on": True,
        "lights[0].color": [1, 2, 3],
        "lights[1].color": [4, 5, 6],
        "tail": -4,
        "m": [[1, 2, 3], [4, 5, 6]],
        "r": [[1, 2, 3], [4, 5, 6]],
        "f.a": 5,
        "f.b": -2,
    }


def test_full_rows_are_plain_arrays():
    dtype = to_dtype(layout("float4x4 bones[3]; float4 grid[2][5];"))
    assert (dtype["bones"].shape, dtype["grid"].shape) == ((3, 4, 4), (2, 5, 4))


def test_sixteen_and_sixty_four_bit_values():
    each = layout("half h; double d; uint64_t u;", "-enable-16bit-types")
    assert values(each, struct.pack("<e6xdQ", 0.5, 0.1, 2**64 - 1)) == {"h": 0.5, "d": 0.1, "u": 2**64 - 1}


def test_short_data_names_the_field():
    with pytest.raises(DxilError, match="19 bytes, but w ends at byte 20"):
        decode(layout(SCENE), bytes(19))


def test_text_is_not_data():
    with pytest.raises(TypeError, match="expected bytes"):
        decode(layout(SCENE), "00")
