"""Buffer layouts from HLSL, with no compiler."""

import os
import warnings
from typing import TYPE_CHECKING

from dxilkit.cbuffer.model import MAX_BUFFER_BYTES
from dxilkit.errors import DxilWarning

if TYPE_CHECKING:
    from dxilkit.cbuffer.hlsl.options import Arguments
    from dxilkit.views.cbuffer import Declarations


def layout(hlsl_text: str | os.PathLike[str], args: "Arguments" = ()) -> "Declarations":
    """Lay out the buffers and payloads that some HLSL declares, as DXC would, with no compiler.

    `args` is a `dxc` command line; the flags that cannot affect packing are ignored.
    """
    from dxilkit.cbuffer.hlsl.declarations import read_declarations
    from dxilkit.views.cbuffer import Declarations

    declared = read_declarations(hlsl_text, args)
    for each in declared.constants:
        if each.kind in ("cbuffer", "ConstantBuffer") and each.size > MAX_BUFFER_BYTES:
            message = f"{each.name!r} has {each.size:,} bytes, and a constant buffer holds at most {MAX_BUFFER_BYTES:,}"
            warnings.warn(message, DxilWarning, stacklevel=2)
    return Declarations(declared, hlsl_text, args)
