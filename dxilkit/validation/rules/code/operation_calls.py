"""Whether each call names a real operation, through the right function, in a profile that has it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from dxilkit.common.phrases import listed
from dxilkit.dxil.operations import is_operation_function, operation_of
from dxilkit.dxil.overloads import describe_overloads, expected_declaration, is_legal_overload, overload_types
from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Function
from dxilkit.ir.values import Value, int_value
from dxilkit.spec.operations import Operation, operations_by_name
from dxilkit.spec.shader_models import LATEST_SHADER_MODEL, OFFLINE_MINOR, STAGE_KINDS, version_text
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code.common import OP_CONST, a_stage, report_once, stage_of

ILLEGAL_OPCODE = rule(
    "Instr.IllegalDXILOpCode",
    summary="The first argument of a `dx.op` call must be the number of a DXIL operation.",
    why="The number alone tells the driver what the call does.",
    fix="Correct the opcode. If a newer compiler made the file, validate it with that compiler's validator.",
    since=(1, 8),
)
EXPERIMENTAL_OPCODE = rule(
    "Instr.ExpDXILOpCodeRequiresExpSM",
    summary="An experimental operation needs a preview shader model.",
    why="Opcodes with the top bit set can change or vanish, so released drivers do not know them.",
    fix="Remove the call, or compile for a preview shader model.",
    since=(1, 9),
)
ILLEGAL_FUNCTION = rule(
    "Instr.IllegalDXILOpFunction",
    summary="An operation must be called through the `dx.op` function of its own class and overload.",
    why="Drivers and tools find an operation's calls by the name of that function.",
    fix="Declare the function under its standard name and type, and call that.",
    since=(1, 8),
)
OVERLOAD = rule(
    "Instr.Oload",
    summary="An operation must be used with one of the types that it is defined for.",
    why="Hardware has each operation only at some widths: there is no double-precision sine, for example.",
    fix="Convert the operands to a type that the operation has. In HLSL, a literal may need an `f` suffix.",
)
CALL_OVERLOAD = rule(
    "Instr.CallOload",
    summary="The function that is called must have the parameters and result that the opcode defines.",
    why="The driver reads each operand by its position, and trusts its type.",
    fix="Correct the opcode, or call the function of the opcode's class.",
)
OPCODE_IN_PROFILE = rule(
    "Sm.Opcode",
    summary="An operation must exist in the shader's stage and shader model.",
    why="A device promises only the operations of the models that it reports, and some need a stage's own hardware.",
    fix="Raise the shader model in `-T`, or move the call to a stage that has it.",
)

_FIRST_EXPERIMENTAL_OPCODE = 1 << 31


class Problem(NamedTuple):
    rule: Rule
    message: str
    calls: list[Call]
    hint: str = ""


class SortedCalls:
    """`usable` has, by operation, the calls that are sound enough to look into. The others are in `problems`."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._model = ctx.program.shader_model or (6, 0)
        self._stage_of = cache(partial(stage_of, ctx))
        self.problems: list[Problem] = []
        self.usable: dict[str, list[Call]] = {}
        for name, calls in ctx.index.by_operation.items():
            if usable := self._sift(operations_by_name()[name], calls):
                self.usable[name] = usable
        misfits: dict[tuple[int | None, Operation | None], list[Call]] = {}
        for call in ctx.index.malformed:
            if call.operands and isinstance(call.callee, Function) and call.callee.is_declaration:
                misfits.setdefault((int_value(call.operands[0]), operation_of(call)), []).append(call)
        for (opcode, operation), calls in misfits.items():
            if operation:
                self._sift(operation, calls)
            elif opcode is None:
                self.problems.append(Problem(OP_CONST, "the opcode of a `dx.op` call is not a constant", calls))
            else:
                self.problems.append(Problem(ILLEGAL_OPCODE, f"no DXIL operation has the opcode {opcode}", calls))

    def _sift(self, operation: Operation, calls: list[Call]) -> list[Call]:
        is_preview = LATEST_SHADER_MODEL < self._model < (6, OFFLINE_MINOR)
        if operation.opcode >= _FIRST_EXPERIMENTAL_OPCODE and not is_preview:
            message = f"{operation.name} is experimental, and shader model {version_text(self._model)} is no preview"
            self.problems.append(Problem(EXPERIMENTAL_OPCODE, message, calls))
            return []
        unsound = set()
        by_callee: dict[Value, list[Call]] = defaultdict(list)
        for call in calls:
            by_callee[call.callee].append(call)
        for callee, through_it in by_callee.items():
            if not isinstance(callee, Function) or not callee.is_declaration:
                unsound.add(callee)
                continue
            for broken, message, hint in self._declaration_problems(operation, callee):
                self.problems.append(Problem(broken, message, through_it, hint))
                if broken is not ILLEGAL_FUNCTION:
                    unsound.add(callee)
        return self._in_profile(operation, [call for call in calls if call.callee not in unsound] if unsound else calls)

    def _declaration_problems(self, operation: Operation, callee: Function) -> Iterator[tuple[Rule, str, str]]:
        name, overloads = operation.name, overload_types(operation, callee.value_type)
        if overloads is None:
            yield OVERLOAD, f"{name} has no overload that fits `{callee.value_type}`", ""
            yield ILLEGAL_FUNCTION, f"{name} is called through @{callee.name}, not a @{operation.function_name}", ""
            return
        expected = expected_declaration(operation, overloads, not self._ctx.program.uses_min_precision)
        is_legal, has_type = is_legal_overload(operation, overloads), str(callee.value_type) == expected.type
        if is_legal and has_type and callee.name == expected.name:
            return
        declare = f"Call it through @{expected.name}, of type `{expected.type}`."
        if not is_legal:
            given = listed([str(overload) for overload in overloads])
            yield OVERLOAD, f"{name} is used with {given}, and exists only for {describe_overloads(operation)}", ""
        elif not has_type:
            message = f"{name} has the type `{expected.type}`, but @{callee.name} is `{callee.value_type}`"
            yield OVERLOAD if callee.name == expected.name else CALL_OVERLOAD, message, declare
        # Linking renames structs, so a name that ends in one may differ.
        is_renamed = is_legal and any(set(each.scalars) & {"u", "o"} for each in operation.overloads)
        if not has_type or (callee.name != expected.name and not is_renamed):
            yield ILLEGAL_FUNCTION, f"@{callee.name} is not the function that carries {name}", declare * is_legal

    def _in_profile(self, operation: Operation, calls: list[Call]) -> list[Call]:
        if calls and operation.min_model > self._model:
            needed = version_text(operation.min_model)
            message = f"{operation.name} needs shader model {needed}, and the profile is {self._ctx.program.profile}"
            self.problems.append(Problem(OPCODE_IN_PROFILE, message, calls, f"Compile for {needed} or later."))
            return []
        if not operation.stages:
            return calls
        by_stage: dict[str, list[Call]] = {}
        for call in calls:
            by_stage.setdefault(self._stage_of(call.block.function), []).append(call)
        for stage, refused in by_stage.items():
            if stage not in operation.stages:
                allowed = listed([each for each in STAGE_KINDS if each in operation.stages and each != "lib"])
                message = f"{operation.name} is used in {a_stage(stage)}, and exists only in {allowed}"
                self.problems.append(Problem(OPCODE_IN_PROFILE, message, refused, "Move it to a stage that has it."))
        return [call for stage, found in by_stage.items() if stage in operation.stages for call in found]


def _usable(ctx: Context, name: str) -> list[Call]:
    calls = ctx.shared(SortedCalls).usable.get(name, [])
    if len(calls) < len(ctx.index.by_operation[name]):
        ctx.leave_unchecked("a call that it is about is itself wrong")
    return calls


def calls_of(*names: str) -> Callable[[Context], list[Call]]:
    """The subjects of a check on operations: calls whose declaration and profile are right."""

    wanted = frozenset(names)

    def subjects(ctx: Context) -> list[Call]:
        present = ctx.index.by_operation
        if wanted.isdisjoint(present):
            return []
        return [call for name in names if name in present for call in _usable(ctx, name)]

    return subjects


def groups_of(wanted: Callable[[Operation], object]) -> Callable[[Context], list[tuple[Operation, list[Call]]]]:
    """As `calls_of`, but one subject for each operation that is `wanted`."""
    is_wanted = cache(lambda name: wanted(operations_by_name()[name]))

    def subjects(ctx: Context) -> list[tuple[Operation, list[Call]]]:
        present = filter(is_wanted, ctx.index.by_operation)
        return [(operations_by_name()[name], calls) for name in present if (calls := _usable(ctx, name))]

    return subjects


def _all_calls(ctx: Context) -> Iterable[SortedCalls]:
    return [ctx.shared(SortedCalls)] if any(map(is_operation_function, ctx.index.by_callee)) else []


@check(
    ILLEGAL_OPCODE, EXPERIMENTAL_OPCODE, ILLEGAL_FUNCTION, OVERLOAD, CALL_OVERLOAD, OPCODE_IN_PROFILE, OP_CONST,
    over=_all_calls,
)  # fmt: skip
def calls_are_sound(ctx: Context, calls: SortedCalls) -> None:
    for problem in calls.problems:
        report_once(ctx, problem.rule, problem.message, problem.calls, problem.hint)
