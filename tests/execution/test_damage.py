"""A module that is wrong anywhere runs or is refused, whatever its numbers, handles and branches have become."""

import contextlib
import random
import re

import pytest

import dxilkit
from dxilkit.ir import types
from dxilkit.ir.values import ConstantInt
from dxilkit.shader import content_of
from tests.support.snippets import module

NUMBERS = [0, 1, 2, 3, 5, 9, 10, 11, 12, 13, 14, 16, 64, 255, -1, 4098, 4108, 65536, 2**31 - 1]
PLACES = [
    r"(?<=i32 )-?\d+|(?<=i8 )\d+|(?<=\[)\d+(?= x)",
    r"(?<=Handle )%\w+(?=[,)])",
    r"%\d+(?=[,)\n])",
    r"(?<=label )%\d+",
]


def damaged(text, chance):
    pattern = chance.choice([PLACES[0], *PLACES])
    places = list(re.finditer(pattern, text)) or list(re.finditer(PLACES[0], text))
    place = chance.choice(places)
    new = chance.choice(places)[0] if place[0].startswith("%") else str(chance.choice(NUMBERS))
    return text[: place.start()] + new + text[place.end() :]


@pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", ["bindless_gbuffer", "depth_pyramid", "histogram", "neural_layer", "particles"])
def test_a_damaged_module_runs_or_is_refused(name):
    shader, chance, finished = dxilkit.sample(name), random.Random(name), 0
    size = {"size": (3, 2)} if shader.stage == "ps" else {"groups": 1}
    for _ in range(20):
        with contextlib.suppress(dxilkit.DxilError):
            repr(dxilkit.parse(damaged(shader.disassemble(), chance)).run(max_steps=1000, **size))
            finished += 1
    assert 0 < finished < 20


def test_a_variable_that_starts_as_another_type_is_refused():
    head = "@table = internal constant [2 x i32] [i32 1, i32 2]"
    body = ("%p = getelementptr [2 x i32], [2 x i32]* @table, i32 0, i32 %n", "%v = load i32, i32* %p")
    shader = dxilkit.parse(module(*body, profile="cs_6_6", head=head))
    (table,) = content_of(shader).shown_code.module.globals
    table.initializer = ConstantInt(types.I32, 7)
    with pytest.raises(dxilkit.DxilError, match=r"table holds \[2 x i32\], but starts as i32"):
        shader.run()
