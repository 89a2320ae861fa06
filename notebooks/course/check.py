"""The exercises' checks, in the order of the lessons. Each works the right answer out from the shader."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

import dxilkit
from course.exercise import (
    compare_sets,
    exercise,
    is_bytes,
    is_number,
    is_numbers,
    is_numbers_by_name,
    is_text,
    is_texts,
    value_name,
)
from dxilkit import Shader, sample

_A_VALUE = 'the name of a value, such as `"%3"`'
_A_LISTING = "the whole text of a listing"
_MAGIC = b"BC\xc0\xde"


def _errors(report: dxilkit.Report) -> pd.DataFrame:
    return report.findings.query("severity == 'error'")


def _first_error(report: dxilkit.Report) -> str:
    return "`{rule}` fails: {message}.".format_map(_errors(report).iloc[0].to_dict())


def _operand(shader: Shader, instruction: int, position: int) -> str:
    return str(shader.operands.query(f"instruction == {instruction} and position == {position}")["value"].item())


def _compare_values(shader: Shader, answer: str, wanted: str, advice: str) -> str | None:
    name, code = value_name(answer), shader.instructions
    if name == wanted:
        return None
    texts = code[code["result"] == name]["text"]
    return f"That is `{texts.iloc[0]}`. {advice}" if len(texts) else f"No instruction defines `{name}`. {advice}"


def _bitcode_start(shader: Shader) -> int:
    return shader.to_bytes().index(_MAGIC, shader.parts.set_index("fourcc")["offset"]["DXIL"])


# 1. The container


@exercise(is_number, "a byte offset")
def bitcode_offset(answer: int) -> str | None:
    shader = sample("pbr")
    data = shader.to_bytes()
    if answer == _bitcode_start(shader):
        return None
    if not 0 <= answer < len(data):
        return f"The file has {len(data):,} bytes."
    if data.startswith(_MAGIC, answer):
        return "That is bitcode, but another part's: a container can hold three modules. Start from the DXIL part."
    found = data[answer : answer + 4].hex(" ")
    return f"The bytes there are `{found}`. Two headers come before the bitcode: the part's and the program's."


@exercise(is_text, 'a four-character code, such as `"SFI0"`')
def stripped_part(answer: str) -> str | None:
    usual, kept = (set(sample(name).parts["fourcc"]) for name in ("triangle_ps", "stripped"))
    if answer.upper() in usual - kept:
        return None
    reason = "is still there" if answer.upper() in kept else "is not in `triangle_ps` either"
    return f"`{answer}` {reason}. Compare the two `parts` tables."


@exercise(is_bytes, "the bytes of a container")
def harmless_change(answer: bytes) -> str | None:
    original = sample("triangle_ps").to_bytes()
    if len(answer) != len(original):
        return f"Keep the length at {len(original):,} bytes."
    changed = [at for at, (old, new) in enumerate(zip(original, answer, strict=True)) if old != new]
    if len(changed) != 1:
        return f"{len(changed)} bytes differ from the original. Change exactly one."
    if changed[0] < 32:
        return "That byte is in the container's header. Choose one inside a part."
    report = dxilkit.validate(bytes(answer))
    return None if report.ok else f"{_first_error(report)} Which part is only a label?"


# 2. From HLSL to DXIL


@exercise(is_text, _A_VALUE)
def texture_alpha(answer: str) -> str | None:
    shader = sample("triangle_ps")
    code = shader.instructions
    texel = code.query("dx_op == 'Sample'")["result"].item()
    wanted = code[code["text"].str.endswith(f" {texel}, 3")]["result"].item()
    return _compare_values(shader, answer, wanted, "Look for what takes member 3 out of the result of `Sample`.")


@exercise(is_number, "a number")
def cosine_opcode(answer: int) -> str | None:
    opcodes = sample("mandelbrot").operands.query("name == 'opcode'")
    meaning = dict(zip(opcodes["value"], opcodes["meaning"], strict=True)).get(str(answer))
    if meaning == "Cos":
        return None
    said = f"{answer} is `{meaning}`." if meaning else f"No call in this shader has the opcode {answer}."
    return f"{said} Find the rows of `instructions` whose `dx_op` is `Cos`, and read their first argument."


@exercise(is_text, 'a semantic and a component, such as `"COLOR.x"`')
def loaded_input(answer: str, element: int, column: int) -> str | None:
    wanted = sample("pbr").signatures.query(f"signature == 'input' and element == {element}")["semantic"].item()
    semantic, _, component = answer.partition(".")
    if semantic.upper().removesuffix("0") != wanted.upper():
        return "The first argument is the opcode. The second is the `element` in the table of signatures."
    if component.lower() not in ("xyzw"[column], "rgba"[column]):
        return "That is the semantic. The component is the `i8`, which counts from 0 for x."
    return None


@exercise(lambda answer: is_numbers(answer) and len(answer) == 3, "three numbers, such as `(1, 1, 1)`")
def thread_group(answer: Sequence[int]) -> str | None:
    listing = sample("histogram").disassemble()
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", listing, re.MULTILINE))
    entry = next(node for node in nodes.values() if "@main" in node)
    properties = nodes[entry.split(", ")[-1]].split(", ")
    sizes = nodes[dict(zip(properties[::2], properties[1::2], strict=True))["i32 4"]]
    if sizes == ", ".join(f"i32 {size}" for size in answer):
        return None
    return f"The entry point is `!{{{entry}}}`. Follow its last operand, then the node that comes after `i32 4`."


# 3. Control flow


@exercise(is_number, "a number of instructions")
def cost_outside(answer: int) -> str | None:
    shader = sample("if_branch")
    sizes, exits = shader.blocks["instructions"], shader.edges.query("source == 0").set_index("label")["target"]
    if answer == sizes[0] + sizes[exits["false"]]:
        return None
    if answer == sizes.sum():
        return "That is every block. This pixel takes the `false` edge."
    return "Follow the `false` edge from the entry, and count the `br`, the phi and the `ret` too."


@exercise(is_text, _A_VALUE)
def steps_phi(answer: str) -> str | None:
    shader = sample("mandelbrot")
    wanted = shader.instructions.query("opcode == 'phi' and type == 'i32'")["result"].item()
    return _compare_values(shader, answer, wanted, "`steps` is an integer that starts at 0 and grows by 1 each trip.")


@exercise(is_texts, 'a list of labels, such as `["%0", "%24"]`')
def dominators(answer: Collection[str], label: str) -> str | None:
    blocks = sample("mandelbrot").blocks
    above = dict(zip(blocks["label"], blocks["immediate_dominator"].map(blocks["label"]), strict=True))
    chain = [label]
    while pd.notna(above[chain[-1]]):
        chain.append(above[chain[-1]])
    return compare_sets(
        [label, *map(value_name, answer)],
        chain,
        if_extra=f"does not dominate it: some path from the entry reaches `{label}` without passing there.",
        if_missing="Cover a block with your finger. Can you still get there from the entry?",
    )


@exercise(is_number, "a line number")
def vanished_division(answer: int) -> str | None:
    before, after = (
        set(sample(name).instructions.query("opcode == 'fdiv'")["source_line"]) for name in ("loop_od", "loop_o3")
    )
    if answer in before - after:
        return None
    reason = "still has its `fdiv` at -O3" if answer in after else "has no `fdiv` even at -Od"
    return f"Line {answer} {reason}. Compare `source_line` of the `fdiv` rows in the two `instructions` tables."


# 4. Resources


@exercise(is_text, 'a binding, such as `"u2, space0"`')
def element_binding(answer: str, name: str, index: int) -> str | None:
    resource = sample("root_signature").resources.set_index("name").loc[name].to_dict()
    given = re.fullmatch(r"\s*([a-z])(\d+)[\s,]*(?:space\s*(\d+))?\s*", answer.lower())
    if not given:
        return "Write it as HLSL does inside `register()`."
    if given[1] != {"SRV": "t", "UAV": "u", "CBV": "b", "Sampler": "s"}[resource["resource_class"]]:
        return f"Its class is {resource['resource_class']}, which has another letter."
    if int(given[3] or 0) != resource["space"]:
        return "It is in another space. Look at the `space` column."
    if int(given[2]) != resource["register"] + index:
        return "An array takes one register for each element, starting at `register`."
    return None


@exercise(is_texts, 'a list of values, such as `["%3", "%5"]`')
def non_uniform_handles(answer: Collection[str]) -> str | None:
    shader = sample("bindless_gbuffer")
    marked = shader.operands.query("name == 'nonUniformIndex' and value == 'true'")
    return compare_sets(
        map(value_name, answer),
        shader.instructions["result"].loc[marked["instruction"]],
        if_extra="is not the result of a call whose `nonUniformIndex` is true.",
        if_missing="Samplers have handles too.",
    )


@exercise(is_number, "a number of 32-bit words")
def root_cost(answer: int) -> str | None:
    parameters = sample("root_signature").root_signature.dropna(subset="parameter").drop_duplicates("parameter")
    cost = parameters["constants"].sum() + parameters["kind"].map({"constants": 0, "descriptor": 2, "table": 1}).sum()
    if answer > cost:
        return "Too many. A table is one parameter however many ranges it has, and a static sampler is none."
    return "Too few. Count each root constant, and two words for a root descriptor." if answer < cost else None


@exercise(is_texts, "a list of resource names")
def unsupplied_resources(answer: Collection[str]) -> str | None:
    shader = sample("pbr")
    said = " ".join(dxilkit.link(shader, root_signature=sample("root_signature")).findings["message"])
    return compare_sets(
        answer,
        [name for name in shader.resources["name"] if f" {name} (" in said],
        if_extra="is not one. Only the class, space and register have to match, and never the name.",
        if_missing="The eight descriptors of the second range are in space 1.",
    )


# 5. Cbuffer packing


@exercise(is_numbers_by_name, "a byte offset for each name")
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


@exercise(is_texts, "a list of the members' names")
def best_order(answer: Collection[str], declared: str) -> str | None:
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


@exercise(is_text, "the text of a C++ struct")
def host_struct(answer: str, name: str) -> str | None:
    result = sample(name).cbuffer().check(answer)
    field = result.first_mismatch
    return None if field is None else f"`{field}`: {result.fields.set_index('path')['problem'][field]}"


# 6. Validation


@exercise(is_text, _A_LISTING)
def breaks_only(answer: str, rule: str) -> str | None:
    report = dxilkit.validate(answer.encode())
    if report.ok:
        return "That is still valid. `replace` changes nothing if it does not find its first argument."
    others = _errors(report).query(f"rule != {rule!r}")
    return "That breaks `{rule}`: {message}.".format_map(others.iloc[0].to_dict()) if len(others) else None


def _code_changes(text: str) -> list[str]:
    changes = dxilkit.diff(sample("triangle_ps"), dxilkit.parse(text)).changes
    return list(changes.query("area == 'code'")["summary"])


@exercise(is_text, _A_LISTING)
def mended(answer: str) -> str | None:
    report = dxilkit.validate(answer.encode())
    if not report.ok:
        return _first_error(report)
    changes = _code_changes(answer)
    return f"It is valid, but does not do what the HLSL says: {changes[0]}." if changes else None


@exercise(is_text, _A_LISTING)
def valid_but_wrong(answer: str) -> str | None:
    report = dxilkit.validate(answer.encode())
    if not report.ok:
        return f"The validator notices that. {_first_error(report)}"
    return None if _code_changes(answer) else "The code is unchanged. Try another value of the same type somewhere."


# 7. The bitstream


def _record(shader: Shader, result: str) -> dict[Any, Any]:
    bit = shader.instructions.query(f"result == {result!r}")["bit"].item()
    return shader.records.query(f"bit == {bit}").iloc[0].to_dict()


@exercise(is_number, "a number of bits")
def record_size(answer: int, result: str) -> str | None:
    record = _record(sample("triangle_ps"), result)
    if answer == record["bits"]:
        return None
    if answer % 6 != record["bits"] % 6:
        return "It is 4 bits of abbreviation id, and then whole chunks of 6 bits."
    way = "few" if answer < record["bits"] else "many"
    return f"Too {way} chunks. One chunk holds up to 31, and two up to 1,023. The code and the count are numbers too."


@exercise(lambda answer: is_numbers(answer) and len(answer) == 2, "two numbers, such as `(3, 2)`")
def relative_operands(answer: Sequence[int], result: str) -> str | None:
    wanted = tuple(_record(sample("if_select"), result)["operands"][:2])
    if tuple(answer) == wanted:
        return None
    if tuple(answer) == wanted[::-1]:
        return "Those are the distances. Keep the order of the operands."
    return f"Count back from `{result}`: the value just before it is 1."


@exercise(is_number, "the number of a bit")
def bit_to_flip(answer: int) -> str | None:
    shader = sample("triangle_ps")
    multiply = shader.instructions.query("opcode == 'fmul'").iloc[0]
    record = _record(shader, multiply["result"])
    if not record["bit"] <= answer < record["end_bit"]:
        return f"The record runs from bit {record['bit']} to bit {record['end_bit'] - 1}."
    data = bytearray(shader.to_bytes())
    data[_bitcode_start(shader) + answer // 8] ^= 1 << answer % 8
    advice = "In the file a field's lowest bit comes first, so it is the one drawn on the right."
    if not (report := dxilkit.validate(bytes(data))).ok:
        return f"{_first_error(report)} {advice}"
    changed = dxilkit.load(bytes(data)).instructions.iloc[multiply["instruction"]]
    return None if changed["opcode"] == "fadd" else f"That gives `{changed['text']}`. {advice}"


# 8. Bug reports


def _compare_with_fixed(answer: str, case: str, position: int, advice: str) -> str | None:
    """The right answer is the operand that the correct twin has, where the broken shader has its first finding."""
    broken = sample(f"{case}_broken")
    wanted = _operand(sample(f"{case}_fixed"), broken.validate().findings["instruction"].dropna().iloc[0], position)
    return _compare_values(broken, answer, wanted, advice)


@exercise(is_text, _A_VALUE)
def lifetime_argument(answer: str) -> str | None:
    return _compare_with_fixed(answer, "lifetime_marker", 1, "Look for a value of type `i8*` that points to the array.")


@exercise(is_text, "the name of a flag")
def stray_flag(answer: str) -> str | None:
    broken, fixed = (
        set(sample(f"literal_swizzle_{twin}").flags.query("is_declared")["flag"].str.lower())
        for twin in ("broken", "fixed")
    )
    if answer.lower() in broken - fixed:
        return None
    reason = "Both shaders declare that one." if answer.lower() in fixed else "The broken shader has no such flag."
    return f"{reason} Compare the two `flags` tables."


@exercise(is_text, _A_VALUE)
def dropped_row(answer: str) -> str | None:
    return _compare_with_fixed(answer, "dropped_index", 2, "`gain` starts in row 1, and each element takes a row.")


@exercise(is_text, "the whole text of the module")
def readable_module(answer: str) -> str | None:
    listing = dxilkit.parse(answer).disassemble()
    if not re.search(r'target\("dx.RawBuffer", %struct.Particle, 1, 0\)', listing):
        return "It can be read, but the buffer has to remain a `dx.RawBuffer` of `%struct.Particle`."
    return None


# 9. Auditing a folder


def _stem(path: str) -> str:
    """A Windows path may have either kind of slash, so this suits every system."""
    return PureWindowsPath(path).stem


@exercise(is_text, "the path of a shader")
def most_resources(answer: str, fleet: Any) -> str | None:
    counts = fleet.resources["path"].value_counts()
    own = max((count for path, count in counts.items() if _stem(path) == _stem(answer)), default=0)
    return None if own == counts.max() else f"That declares {own}, and another more. Count the rows for each `path`."


@exercise(is_texts, "a list or a column of paths")
def barrier_users(answer: Collection[str], fleet: Any) -> str | None:
    return compare_sets(
        map(_stem, answer),
        map(_stem, fleet.operations.query("operation == 'Barrier'")["path"]),
        if_extra="has no `Barrier`.",
        if_missing="Filter `fleet.operations` by its `operation` column.",
    )


@exercise(is_texts, "a list or a column of field names")
def unread_fields(answer: Collection[str], fleet: Any) -> str | None:
    return compare_sets(
        answer,
        fleet.cbuffer_fields.query("is_read == False")["field"],
        if_extra="is not a field that goes unread. The names are in the `field` column.",
        if_missing="Filter `fleet.cbuffer_fields` by `is_read`.",
    )
