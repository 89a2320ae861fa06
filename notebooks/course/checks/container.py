"""Lesson 1."""

import dxilkit
from course.checks.exercise import exercise
from course.checks.forms import as_bytes, as_number, as_text
from course.checks.shaders import BITCODE_MAGIC, bitcode_start, first_error
from dxilkit import sample


@exercise(as_number, "a byte offset")
def bitcode_offset(answer: int) -> str | None:
    shader = sample("pbr")
    data = shader.to_bytes()
    if answer == bitcode_start(shader):
        return None
    if not 0 <= answer < len(data):
        return f"The file has {len(data):,} bytes."
    if data.startswith(BITCODE_MAGIC, answer):
        return "That is bitcode, but another part's: a container can hold three modules. Start from the DXIL part."
    found = data[answer : answer + 4].hex(" ")
    return f"The bytes there are `{found}`. Two headers come before the bitcode: the part's and the program's."


@exercise(as_text, 'a four-character code, such as `"SFI0"`')
def stripped_part(answer: str) -> str | None:
    usual, kept = (set(sample(name).parts["fourcc"]) for name in ("triangle_ps", "stripped"))
    if answer.upper() in usual - kept:
        return None
    reason = "is still there" if answer.upper() in kept else "is not in `triangle_ps` either"
    return f"`{answer}` {reason}. Compare the two `parts` tables."


@exercise(as_bytes, "the bytes of a container")
def harmless_change(answer: bytes) -> str | None:
    shader = sample("triangle_ps")
    original = shader.to_bytes()
    if len(answer) != len(original):
        return f"Keep the length at {len(original):,} bytes."
    changed = [at for at, (old, new) in enumerate(zip(original, answer, strict=True)) if old != new]
    if len(changed) != 1:
        return f"{len(changed)} bytes differ from the original. Change exactly one."
    if changed[0] < shader.parts["offset"].min():
        return "That byte is in the container's header. Choose one inside a part."
    report = dxilkit.validate(answer)
    return None if report.ok else f"{first_error(report)} Which part is only a label?"
