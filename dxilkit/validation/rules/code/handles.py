"""How handles are made, and that each one in use can be traced to a resource."""

from collections.abc import Iterator, Sequence

from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.resource_properties import ResourceProperties, binding_of_constant
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.types import ArrayType, PointerType
from dxilkit.ir.values import ConstantExpr, Undef, Value, Zero, int_value
from dxilkit.spec.enums import ResourceClass, ResourceKind
from dxilkit.spec.operations import Operation
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, Rule, check, rule
from dxilkit.validation.rules.code.common import (
    OP_CONST_RANGE,
    UNINITIALIZED,
    WRONG_FUNCTION,
    name_of,
    operand_label,
    report_once,
)
from dxilkit.validation.rules.code.operation_calls import calls_of, groups_of


def _has_library_resources(ctx: Context) -> bool:
    return ctx.program.is_library and bool(ctx.program.resources)


UNKNOWN_HANDLE = rule(
    "Instr.HandleNotFromCreateHandle",
    summary="A resource handle must come straight from the call that creates or annotates it.",
    why="The driver must know at each use which resource, and what kind, a handle stands for.",
    fix="Do not choose between resources with a branch or `?:`, or pass them to a function that is not inlined. "
    "Choose an index into one array of resources instead.",
)
REORDER_COHERENT = rule(
    "Instr.ReorderCoherentRequiresSM69",
    summary="A `reordercoherent` resource needs shader model 6.9.",
    why="It orders memory across shader execution reordering, which older models do not have.",
    fix="Compile for 6.9, or use `globallycoherent`.",
    since=(1, 9),
)
RESOURCE_USER = rule(
    "Instr.ResourceUser",
    summary="In a library, a resource's global may only be indexed, loaded and passed to a call.",
    why="The global is a name for the linker to bind. It has no address or contents that code could work with.",
    fix="Load the global, or one element of it, and give that to `createHandleForLib`.",
    applies=_has_library_resources,
)
ONE_RESOURCE_PER_GLOBAL = rule(
    "Instr.ResourceMapToSingleEntry",
    summary="In a library, resource records that share a global must describe the same resource.",
    why="The code refers to the global, so the linker could not tell which description a use means.",
    fix="Give each resource its own global, or make the records agree.",
    applies=_has_library_resources,
)

_HANDLE_CODES = ("res", "nodehandle", "noderecordhandle")
_MAKERS = ("CreateHandle", "CreateHandleFromBinding", "CreateHandleForLib", "AnnotateHandle")


class KnownHandles:
    """`properties` has each handle that the validator accepts. Those in `excused` were reported where they are made."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self.properties: dict[Value, ResourceProperties] = {}
        # A library's globals, and the addresses and loads that lead from them to CreateHandleForLib.
        self._passed_on: dict[Value, ResourceProperties] = {}
        self._library_makers: set[Value] = set(ctx.index.by_operation.get("CreateHandleForLib", ()))
        self.problems: list[tuple[Rule, str, Instruction | GlobalVariable | None]] = []
        self.excused: set[Value] = set(ctx.index.malformed)
        if ctx.program.is_library:
            self.excused.update(ctx.index.calls("CreateHandle"))
            for resource in ctx.program.resources:
                self._follow_global(resource)
        else:
            self.excused.update(ctx.index.calls("CreateHandleForLib"))
            for call in ctx.index.calls("CreateHandle"):
                self._add_created(call)
        for call in ctx.index.calls("AnnotateHandle"):
            found = ctx.handles.annotation_of(call)
            if found and found.kind != ResourceKind.Invalid:
                self.properties[call] = found
            else:
                self._refuse(call, "the properties of AnnotateHandle must be a constant that names a resource kind")

    def _refuse(self, call: Call, message: str) -> None:
        self.problems.append((OP_CONST_RANGE, message, call))
        self.excused.add(call)

    def _add_created(self, call: Call) -> None:
        class_number, range_id, register = map(int_value, call.operands[1:4])
        resource = self._ctx.handles.resource_in_range(class_number, range_id)
        if class_number is None or range_id is None:
            self._refuse(call, "the resource class and range of CreateHandle must be constants")
        elif class_number >= ResourceClass.Invalid:
            self._refuse(call, f"CreateHandle names resource class {class_number}, and the classes are 0 to 3")
        elif resource is None:
            kind = ResourceClass(class_number)
            count = len(self._ctx.program.resources_of(kind))
            self._refuse(call, f"CreateHandle names {kind.label} range {range_id}, and the module declares {count}")
        elif register is None and not _is_array(resource):
            label = self._ctx.program.label_of(resource)
            self._refuse(call, f"'{label}' is not an array, so the register in CreateHandle must be a constant")
        elif register is not None and not resource.lower_bound <= register <= resource.upper_bound:
            label, bounds = self._ctx.program.label_of(resource), f"{resource.lower_bound} to {resource.upper_bound}"
            self._refuse(call, f"CreateHandle asks for register {register} of '{label}', which covers {bounds}")
        else:
            self.properties[call] = self._ctx.handles.properties_of(resource)

    def _follow_global(self, resource: Resource) -> None:
        if not isinstance(resource.symbol, GlobalVariable):
            return
        ctx, properties = self._ctx, self._ctx.handles.properties_of(resource)
        if (earlier := self._passed_on.get(resource.symbol)) is not None:
            if earlier != properties:
                both = f"{earlier.description} and as a {properties.description}"
                message = f"the global of '{ctx.program.label_of(resource)}' is declared both as a {both}"
                self.problems.append((ONE_RESOURCE_PER_GLOBAL, message, resource.symbol))
            return
        self._passed_on[resource.symbol] = properties
        reached: list[Value] = [resource.symbol]
        for value in reached:
            reached += self._pass_on(value, resource, properties)

    def _users(self, value: Value) -> Sequence[Value]:
        uses = self._ctx.code.uses
        return uses.of(value) if isinstance(value, Instruction) else uses.holders_of(value)

    def _pass_on(self, value: Value, resource: Resource, properties: ResourceProperties) -> Iterator[Value]:
        for user in self._users(value):
            opcode = user.opcode if isinstance(user, (Instruction, ConstantExpr)) else ""
            if opcode in ("getelementptr", "load"):
                if user not in self._passed_on:
                    self._passed_on[user] = properties
                    yield user
            elif opcode == "call":
                if user in self._library_makers:
                    self.properties[user] = properties
            elif opcode != "bitcast" or self._users(user):
                what = f"`{opcode}`" if opcode else "a constant"
                message = f"the resource '{self._ctx.program.label_of(resource)}' is used by {what}"
                self.problems.append((RESOURCE_USER, message, user if isinstance(user, Instruction) else None))


def _is_array(resource: Resource) -> bool:
    return isinstance(resource.hlsl_type, PointerType) and isinstance(resource.hlsl_type.pointee, ArrayType)


def properties_at(ctx: Context, call: Call, position: int = 1) -> ResourceProperties | None:
    """None for a handle that is reported elsewhere, so that nothing more need be said of the call."""
    properties = ctx.shared(KnownHandles).properties.get(call.operands[position])
    if properties is None:
        ctx.leave_unchecked("a handle that it is about could not be traced")
    return properties


def resource_at(ctx: Context, call: Call, position: int = 1) -> str:
    """For a message: `'albedo' (Texture2D<float4>)`."""
    handle, properties = ctx.handles.resolve(call.operands[position]), properties_at(ctx, call, position)
    description = properties.description if properties else "resource"
    return f"'{handle.label}' ({description})" if handle and handle.name else f"a {description}"


def _handle_makers(ctx: Context) -> list[KnownHandles]:
    has_any = _has_library_resources(ctx) or any(name in ctx.index.by_operation for name in _MAKERS)
    return [ctx.shared(KnownHandles)] if has_any else []


@check(OP_CONST_RANGE, RESOURCE_USER, ONE_RESOURCE_PER_GLOBAL, over=_handle_makers)
def handles_name_declared_resources(ctx: Context, handles: KnownHandles) -> None:
    for broken, message, place in handles.problems:
        ctx.report(broken, message, at=place)


@check(OP_CONST_RANGE, over=calls_of("CreateHandleFromBinding"))
def binding_holds_the_register(ctx: Context, call: Call) -> None:
    binding, register = binding_of_constant(call.operands[1]), int_value(call.operands[2])
    if binding is None:
        problem = "must have a constant binding"
    elif binding.resource_class >= ResourceClass.Invalid:
        problem = f"names resource class {binding.resource_class}, and the classes are 0 to 3"
    elif register is not None and not binding.lower_bound <= register <= binding.upper_bound:
        problem = f"asks for register {register} of a range that covers {binding.lower_bound} to {binding.upper_bound}"
    else:
        return
    ctx.report(OP_CONST_RANGE, f"CreateHandleFromBinding {problem}", at=call, since=(1, 9))


@check(WRONG_FUNCTION, over=groups_of(lambda operation: operation.name in ("CreateHandle", "CreateHandleForLib")))
def maker_suits_the_profile(ctx: Context, group: tuple[Operation, list[Call]]) -> None:
    (operation, calls), program = group, ctx.program
    is_modern = (program.dxil_version or (1, 0)) > (1, 5)
    wanted = "CreateHandleForLib" if program.is_library else "CreateHandleFromBinding" if is_modern else "CreateHandle"
    if operation.name != wanted:
        report_once(ctx, WRONG_FUNCTION, f"{program.profile} has no {operation.name}", calls, f"Use {wanted}.")


@check(REORDER_COHERENT, over=lambda ctx: ctx.program.resources_of(ResourceClass.UAV), needs=Needs.METADATA)
def coherence_suits_the_model(ctx: Context, uav: Resource) -> None:
    if uav.is_reorder_coherent and not ctx.program.model_at_least(6, 9):
        ctx.report(
            REORDER_COHERENT, f"'{ctx.program.label_of(uav)}' is reordercoherent in {ctx.program.profile}", at=uav.node
        )


def _takes_handles(operation: Operation) -> bool:
    return not operation.name.startswith("Annotate") and any(each.type in _HANDLE_CODES for each in operation.operands)


@check(UNKNOWN_HANDLE, REORDER_COHERENT, UNINITIALIZED, over=groups_of(_takes_handles))
def handles_are_known(ctx: Context, group: tuple[Operation, list[Call]]) -> None:
    operation, calls = group
    known, allows_reorder = ctx.shared(KnownHandles), ctx.program.model_at_least(6, 9)
    for position, operand in enumerate(operation.operands):
        if operand.type not in _HANDLE_CODES:
            continue
        for handle, call in {call.operands[position]: call for call in reversed(calls)}.items():
            if properties := known.properties.get(handle):
                if not allows_reorder and properties.is_reorder_coherent:
                    message = f"{resource_at(ctx, call, position)} is used in {ctx.program.profile}"
                    ctx.report(REORDER_COHERENT, message, at=handle if isinstance(handle, Instruction) else call)
            elif isinstance(handle, Undef | Zero):
                message = f"the handle {operand_label(call, position)} of {operation.name} was never created"
                ctx.report(UNINITIALIZED, message, at=call, since=(1, 8))
            elif operand.type == "res" and handle not in known.excused:
                _report_unknown(ctx, handle, call)


def _report_unknown(ctx: Context, handle: Value, call: Call) -> None:
    resolved = ctx.handles.resolve(handle)
    what = f"the handle {ctx.printer.value(handle)}" + (f" ('{resolved.name}')" if resolved and resolved.name else "")
    if not isinstance(handle, Instruction):
        ctx.report(UNKNOWN_HANDLE, f"{what} is not made in this function", at=call)
    elif name_of(handle) in ("CreateHandleFromBinding", "CreateHandleFromHeap"):
        hint = "Pass it through AnnotateHandle, and use that call's result."
        ctx.report(UNKNOWN_HANDLE, f"{what} is used without being annotated", hint=hint, at=handle)
    elif name_of(handle) == "CreateHandleForLib":
        ctx.report(UNKNOWN_HANDLE, f"{what} is not made from a load of one resource's global", at=handle)
    else:
        ctx.report(UNKNOWN_HANDLE, f"{what} comes from {name_of(handle)}", at=handle)
