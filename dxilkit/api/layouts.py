"""Buffer layouts from HLSL, with no compiler."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dxilkit.views.cbuffer import Declarations


def layout(hlsl_text: str, args: Sequence[str] = ()) -> "Declarations":
    """Lay out the buffers and payloads that some HLSL declares, as DXC would, with no compiler.

    `args` is a `dxc` command line; the flags that cannot affect packing are ignored.
    """
    from dxilkit.cbuffer.hlsl.declarations import read_declarations
    from dxilkit.views.cbuffer import Declarations

    return Declarations(read_declarations(hlsl_text, args), hlsl_text, args)
