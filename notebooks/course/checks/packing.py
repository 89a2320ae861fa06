"""Lesson 5."""

from collections.abc import Mapping, Sequence

import dxilkit
from course.checks.exercise import exercise
from course.checks.forms import as_list_of, as_numbers_by_name, as_text
from dxilkit import sample


@exercise(as_numbers_by_name, "a byte offset for each name")
def offsets(answer: Mapping[str, int], name: str) -> str | None:
    before = None
    for field in sample(name).cbuffer_fields.to_dict("records"):
        if field["path"] not in answer:
            return f"Give an offset for `{field['path']}` too."
        if answer[field["path"]] != field["offset"]:
            if before is None:
                return "The first member starts at 0."
            size = f"`{before['path']}` takes {before['size']} bytes"
            rule = f"Then there is a gap: {field['reason']}." if field["padding_before"] else "No gap follows it."
            return f"The first wrong one is `{field['path']}`. {size}. {rule}"
        before = field
    return None


@exercise(as_list_of(as_text), "a list of the members' names")
def best_order(answer: Sequence[str], declared: str) -> str | None:
    buffer = dxilkit.layout(declared).cbuffer()
    types = dict(zip(buffer.fields["path"], buffer.fields["type"], strict=True))
    if sorted(answer) != sorted(types):
        return f"Name each of these once: {', '.join(types)}."
    reordered = dxilkit.layout(f"cbuffer B {{ {' '.join(f'{types[name]} {name};' for name in answer)} }};").cbuffer()
    if reordered.size <= buffer.repack().size:
        return None
    gap = reordered.fields.query("padding_before > 0").iloc[0]
    sizes = f"That takes {reordered.size} bytes, and {buffer.repack().size} are enough."
    return f"{sizes} The first gap is before `{gap['path']}`: {gap['reason']}."


@exercise(as_text, "the text of a C++ struct")
def host_struct(answer: str, name: str) -> str | None:
    result = sample(name).cbuffer().check(answer)
    if (field := result.first_mismatch) is None:
        return None
    return f"`{field}`: {result.fields.set_index('path')['problem'][field]}."
