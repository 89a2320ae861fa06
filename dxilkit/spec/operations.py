"""The DXIL operations, which a module uses by calling a `dx.op.*` function with an opcode as the first argument."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

FUNCTION_PREFIX = "dx.op."

# Each overload letter, by the suffix that it gives a function's name.
OVERLOAD_NAMES = {
    "h": "f16", "f": "f32", "d": "f64", "1": "i1", "8": "i8", "w": "i16", "i": "i32", "l": "i64",
    "u": "struct", "o": "object",
}  # fmt: skip
_ATTRIBUTES = {"": "", "rn": "readnone", "ro": "readonly", "nd": "noduplicate", "nr": "noreturn", "amo": "argmemonly"}


class Operand(NamedTuple):
    """`type` is a code: `i32`, `f`, `res`, `$o` for the overload. `enum` names a class in `spec.enums`."""

    name: str
    type: str
    is_constant: bool = False
    enum: str = ""
    maximum: int | None = None
    # It is `undef` where it does not apply, as a 2D texture's third coordinate is.
    is_optional: bool = False


class Overloads(NamedTuple):
    """What one overloaded type may be, as keys of `OVERLOAD_NAMES`."""

    scalars: str
    vector_elements: str


@dataclass(frozen=True, eq=False)
class Operation:
    """One operation. `operands[0]` is the opcode, so `operands` lines up with a call's arguments.

    `overloads` has an item for each overloaded type. `stages` holds "ps", "cs", "lib", "anyhit", "node" and so on,
    and is empty when every stage may use it. `min_model_translated` is the model that a linker can lower it to.
    `kind` is "arithmetic", "resource", "memory", "control", "io", "sync", "ray" or "other".

    `flags` holds any of "effect" (it changes something, so it matters even if its result is unused), "gradient" (it
    reads its quad's neighbours), "deriv", "wave", "barrier", "sample" (gathers too), "compare", "atomic", "feedback"
    and "reserved". `uniformity` is the widest set of threads that agree on the result whatever the operands are:
    "dispatch", "group", "wave" or "varying". It is "" where the result is as uniform as the operands and what is read.
    """

    opcode: int
    name: str
    op_class: str
    category: str
    kind: str
    overloads: tuple[Overloads, ...]
    attribute: str
    flags: frozenset[str]
    uniformity: str
    min_model: tuple[int, int]
    min_model_translated: tuple[int, int]
    stages: frozenset[str]
    returns: str
    operands: tuple[Operand, ...]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each operand's place among a call's arguments, by name."""
        return {operand.name: position for position, operand in enumerate(self.operands)}

    @property
    def function_name(self) -> str:
        """The callee's name without its overload suffix, such as `dx.op.unary`."""
        for acronym in ("CBuffer", "GSInstance"):
            if self.op_class.startswith(acronym):
                return FUNCTION_PREFIX + self.op_class[:2].lower() + self.op_class[2:]
        return FUNCTION_PREFIX + self.op_class[0].lower() + self.op_class[1:]

    def __repr__(self) -> str:
        return f"<operation {self.opcode} {self.name}>"


@cache
def operations_by_opcode() -> dict[int, Operation]:
    """Every operation, reserved opcodes included. Experimental opcodes have the top bit set."""
    found: dict[int, Operation] = {}
    category = ""
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="ascii").splitlines():
        if line.startswith("["):
            category = line.strip("[]")
        elif not line.startswith("#"):
            operation = _parse_operation(line, category)
            found[operation.opcode] = operation
    return found


@cache
def operations_by_name() -> dict[str, Operation]:
    return {operation.name: operation for operation in operations_by_opcode().values()}


def _parse_operation(line: str, category: str) -> Operation:
    head, op_class, kind, overloads, attribute, flags, uniformity, models, stages, returns, operands = line.split("|")
    opcode, name = head.split()
    versions = [(int(major), int(minor)) for major, minor in (model.split(".") for model in models.split())]
    return Operation(
        opcode=int(opcode, 0),
        name=name,
        op_class=op_class or name,
        category=category,
        kind=kind,
        uniformity=uniformity,
        overloads=() if overloads == "v" else tuple(map(_parse_overloads, overloads.split(","))),
        attribute=_ATTRIBUTES[attribute],
        flags=frozenset(flags.split()),
        min_model=versions[0],
        min_model_translated=versions[-1],
        stages=frozenset(stages.split()),
        returns=returns,
        operands=(Operand("opcode", "i32"), *map(_parse_operand, operands.split())),
    )


def _parse_overloads(text: str) -> Overloads:
    scalars, _, vector_elements = text.partition("<")
    return Overloads(scalars, vector_elements)


@cache
def _parse_operand(text: str) -> Operand:
    name, _, rest = text.partition(":")
    type_, _, limit = rest.partition("=")
    maximum = int(limit) if limit.isdigit() else None
    enum = limit if maximum is None else ""
    return Operand(name.rstrip("?"), type_.rstrip("!"), type_.endswith("!"), enum, maximum, name.endswith("?"))
