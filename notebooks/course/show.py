"""Small pictures that the lessons use."""

import html
from collections.abc import Mapping

from IPython.display import HTML, Markdown

import dxilkit

_TINTS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#999999")
_BYTES_PER_LINE = 16


def hlsl(shader: dxilkit.Shader, *, numbered: bool = False) -> Markdown:
    """The shader's source, in colour."""
    lines = shader.sources["text"].iloc[0].rstrip().splitlines()
    if numbered:
        lines = [f"{number:2}  {line}" for number, line in enumerate(lines, 1)]
    return Markdown("\n".join(["```c++", *lines, "```"]))  # type: ignore[no-untyped-call]


def metadata(shader: dxilkit.Shader) -> None:
    """Print the end of the listing, where the metadata is."""
    print(*(line for line in shader.disassemble().splitlines() if line.startswith("!")), sep="\n")


def hexdump(data: bytes, fields: Mapping[str, int], start: int = 0) -> HTML:
    """The bytes from `start` on, as consecutive fields. `fields` gives each one's name and size."""
    tints = [_TINTS[number % len(_TINTS)] for number in range(len(fields))]
    tint_of_byte = [tint for tint, size in zip(tints, fields.values(), strict=True) for _ in range(size)]
    lines = []
    for first in range(0, len(tint_of_byte), _BYTES_PER_LINE):
        row = list(zip(data[start + first :], tint_of_byte[first : first + _BYTES_PER_LINE], strict=False))
        digits = "".join(_tinted(f" {byte:02x} ", tint) for byte, tint in row)
        letters = "".join(_tinted(chr(byte) if 32 <= byte < 127 else ".", tint) for byte, tint in row)
        lines.append(f"{start + first:5} {digits}{'    ' * (_BYTES_PER_LINE - len(row))}  {letters}")
    legend = " ".join(_tinted(f" {name} ", tint) for name, tint in zip(fields, tints, strict=True))
    text = "\n".join([*lines, "", f"      {legend}"])
    markup = f'<div class="dk mathjax_ignore"><pre style="line-height: 1.5; margin: 0">{text}</pre></div>'
    return HTML(markup)  # type: ignore[no-untyped-call]


def _tinted(text: str, tint: str) -> str:
    return f'<span style="background: {tint}55">{html.escape(text)}</span>'
