"""Which resource a handle stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from dxilkit.analysis.solver import Analysis
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.dxil.overloads import is_handle_type
from dxilkit.dxil.resource_properties import (
    Binding,
    ResourceProperties,
    binding_of_constant,
    binding_of_resource,
    properties_of_constant,
    properties_of_resource,
)
from dxilkit.ir.instructions import Call, Instruction, MemoryAccess, choices_of
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.values import ConstantExpr, Undef, Value, Zero, int_value

# A handle that could be any of more resources than this is left unresolved, which keeps the work linear.
_MAX_CANDIDATES = 32
# Round a loop a handle gains candidates, and may lose its index and its properties.
_MAX_CHANGES = _MAX_CANDIDATES + 8
_HEAP_NAMES = {"resource": "ResourceDescriptorHeap", "sampler": "SamplerDescriptorHeap"}
_PASSES_FIRST_OPERAND = ("load", "getelementptr", "bitcast", "addrspacecast")


@dataclass(frozen=True, eq=False)
class Handle:
    """`resources` holds what it can be: several after a `phi` or `select`, none if it comes from a `heap`.

    `index` is the operand that picks within the range or heap, and `element` is that place when it is constant,
    counted from the start of the range. A handle that was passed to a function has only its `properties`.
    """

    program: Program = field(repr=False)
    resources: tuple[Resource, ...] = ()
    heap: str = ""
    index: Value | None = None
    element: int | None = None
    properties: ResourceProperties | None = None

    @property
    def resource(self) -> Resource | None:
        """None unless there is exactly one."""
        return self.resources[0] if len(self.resources) == 1 and not self.heap else None

    @cached_property
    def name(self) -> str:
        """`albedo`, `ResourceDescriptorHeap`, `a or b`; "" if the source is unknown."""
        heaps = [_HEAP_NAMES[self.heap]] if self.heap else []
        return " or ".join([*map(self.program.label_of, self.resources), *heaps])

    @cached_property
    def label(self) -> str:
        """Never empty: the name, with `[3]` or `[dynamic]` for an array or a heap."""
        if not self.name:
            return self.properties.description if self.properties else "unknown resource"
        is_indexed = self.resource.range_size != 1 if self.resource else not self.resources
        return f"{self.name}[{'dynamic' if self.element is None else self.element}]" if is_indexed else self.name


class Handles(Analysis[Value, Handle | None]):
    """Follows handles back to where they were made. It reads only the instructions on the way, and remembers them."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self._program = program
        self._properties: dict[Resource, ResourceProperties] = {}
        # Equal handles are one object, so that they compare quickly and each label is worked out once.
        self._handle = cache(partial(Handle, program))
        self._annotated = cache(self._annotate)
        self._properties_of_constant = cache(properties_of_constant)
        self._by_binding: dict[Binding, Resource] = {}
        self._by_symbol: dict[Value, Resource] = {}
        for resource in program.resources:
            self._by_binding.setdefault(binding_of_resource(resource), resource)
            if isinstance(resource.symbol, GlobalVariable):
                self._by_symbol.setdefault(resource.symbol, resource)

    def resolve(self, value: Value) -> Handle | None:
        """None if the value is not a handle, or nothing is known of it."""
        return self.of(value)

    def used_by(self, instruction: Instruction) -> Handle | None:
        """The handle that an operation makes, or else the first that it takes."""
        if not isinstance(instruction, Call):
            return None
        position = self._handle_positions.get(instruction.callee)
        if position is None or position >= len(instruction.operands):
            return None
        return self.resolve(instruction.operands[position] if position >= 0 else instruction)

    def properties_of(self, resource: Resource) -> ResourceProperties:
        if resource not in self._properties:
            self._properties[resource] = properties_of_resource(resource)
        return self._properties[resource]

    def annotation_of(self, call: Call) -> ResourceProperties | None:
        """What a call to AnnotateHandle states."""
        return self._properties_of_constant(call.operands[2])

    def resource_in_range(self, resource_class: int | None, range_id: int | None) -> Resource | None:
        """What `createHandle`'s first two operands select."""
        if resource_class is None or range_id is None:
            return None
        ranges = self._program.resources_of(resource_class)
        return ranges[range_id] if range_id < len(ranges) else None

    def resource_at(self, binding: Binding | None) -> Resource | None:
        return None if binding is None else self._by_binding.get(binding)

    @cached_property
    def _handle_positions(self) -> dict[Value, int]:
        """For each function that has a handle in its type, the first place: -1 for the result."""
        found: dict[Value, int] = {}
        for function in self._program.module.functions:
            for position, type_ in enumerate(function.value_type.children, -1):
                if is_handle_type(type_):
                    found.setdefault(function, position)
        return found

    def inputs(self, node: Value) -> Sequence[Value]:
        """The values that this one passes on."""
        if isinstance(node, Call):
            operation = complete_operation_of(node)
            if operation is None or operation.name not in ("AnnotateHandle", "CreateHandleForLib"):
                return ()
            # Each function of a library has its own load of a resource's global, which adds nothing.
            source = node.operands[1]
            return source.operands if type(source) is MemoryAccess and source.opcode == "load" else [source]
        if isinstance(node, (Instruction, ConstantExpr)) and node.opcode in _PASSES_FIRST_OPERAND:
            return node.operands[:1]
        return [choice for choice in choices_of(node) if not isinstance(choice, (Undef, Zero))]

    def revise(self, node: Value, old: Handle | None, new: Handle | None, changes: int) -> Handle | None:
        return new if changes < _MAX_CHANGES else None

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Handle | None:
        if len(inputs) == 1:
            source = self.known.get(inputs[0])
        elif isinstance(node, GlobalVariable):
            return self._of_range(self._by_symbol.get(node), None, 0)
        else:
            source = self._merge([self.known[each] for each in inputs if each in self.known])
        if isinstance(node, Call):
            return self._of_call(node, source)
        if source and isinstance(node, (Instruction, ConstantExpr)) and node.opcode == "getelementptr":
            index = node.operands[-1]
            element = int_value(index) if len(node.operands) <= 3 else None
            return self._handle(source.resources, source.heap, index, element, source.properties)
        return source

    def _of_call(self, call: Call, source: Handle | None) -> Handle | None:
        operation, operands = complete_operation_of(call), call.operands
        match operation.name if operation else None:
            case "CreateHandle":
                return self._of_register(self.resource_in_range(*map(int_value, operands[1:3])), operands[3])
            case "CreateHandleFromBinding":
                return self._of_register(self.resource_at(binding_of_constant(operands[1])), operands[2])
            case "CreateHandleFromHeap":
                heap = "sampler" if int_value(operands[2]) else "resource"
                return self._handle((), heap, operands[1], int_value(operands[1]), None)
            case "AnnotateHandle":
                return self._annotated(source, operands[2])
        return source

    def _annotate(self, source: Handle | None, annotation: Value) -> Handle | None:
        properties = self._properties_of_constant(annotation)
        if properties is None:
            return source
        known = source or self._handle((), "", None, None, None)
        return self._handle(known.resources, known.heap, known.index, known.element, properties)

    def _of_register(self, resource: Resource | None, index: Value) -> Handle | None:
        register = int_value(index)
        return self._of_range(
            resource, index, register - resource.lower_bound if resource and register is not None else None
        )

    def _of_range(self, resource: Resource | None, index: Value | None, element: int | None) -> Handle | None:
        if resource is None:
            return None
        return self._handle((resource,), "", index, element, self.properties_of(resource))

    def _merge(self, choices: list[Handle | None]) -> Handle | None:
        """What all the choices have in common. One that is unknown makes the whole unknown."""
        if len(choices) <= 1:
            return choices[0] if choices else None
        known = [choice for choice in choices if choice and (choice.resources or choice.heap)]
        resources = {resource for choice in known for resource in choice.resources}
        if len(known) < len(choices) or len(resources) > _MAX_CANDIDATES:
            return None
        first = known[0]
        return self._handle(
            tuple(sorted(resources, key=lambda resource: (resource.resource_class, resource.index))),
            max(choice.heap for choice in known),
            first.index if all(choice.index is first.index for choice in known) else None,
            first.element if all(choice.element == first.element for choice in known) else None,
            first.properties if all(choice.properties == first.properties for choice in known) else None,
        )
