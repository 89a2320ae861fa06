"""The head of a function: its attributes, result and parameters, and how its body reaches them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.cbuffer.model import Array, Kind, Matrix, Member, Scalar, Type, Vector
from dxilkit.common.spans import Span, joined, text_of
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.graph.numeric import InexpressibleError, numeric, width_of
from dxilkit.decompiler.names import Names
from dxilkit.decompiler.writing.words import (
    INDENT,
    LINE_LENGTH,
    Line,
    Words,
    attribute,
    declarator,
    line,
    modifiers,
    semantic,
    type_name,
    words,
)
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_annotations import FunctionAnnotation, ParameterAnnotation
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.program import read_program
from dxilkit.ir import types as ir
from dxilkit.ir.module import Function
from dxilkit.spec.enums import ParameterQualifier, ShaderKind

_RAY_PARAMETERS = {ShaderKind.Callable: ("parameter",)}


class Parameter(NamedTuple):
    """A place is passed by its address."""

    name: str
    type: Type
    is_place: bool = False


class Port(NamedTuple):
    """Where a signature's elements are. `members` is by element; one that is None is the port's whole value.

    A port that `is_local` is a variable that the function returns or emits, and any other is a parameter.
    """

    name: str
    type: Type
    members: dict[int, Member | None]
    is_local: bool = False


@dataclass(eq=False)
class Head:
    """`arguments` line up with the IR function's. `ports` and `objects` are by their role, such as "input"."""

    name: str
    names: Names
    entry: Entry | None = None
    attributes: list[Words] = field(default_factory=list)
    prefix: str = ""
    result: Type | None = None
    result_semantic: Words = field(default_factory=list)
    # Whether the IR function's first argument is where its result goes.
    has_result_argument: bool = False
    parameters: list[Words] = field(default_factory=list)
    arguments: list[Parameter] = field(default_factory=list)
    ports: dict[str, Port] = field(default_factory=dict)
    objects: dict[str, Parameter] = field(default_factory=dict)

    def add(
        self, role: str, wanted: str, type_: Type, before: Words | None = None, after: Words | None = None
    ) -> Parameter:
        """The parameter with this role, which is added if there is none yet."""
        if role not in self.objects:
            self.objects[role] = Parameter(self.names.claim(wanted), type_)
            self.parameters.append(words(before or "", declarator(type_, self.objects[role].name), after or ""))
        return self.objects[role]

    def system_value(self, wanted: str, type_: Type, name: str) -> Parameter:
        return self.add(name, wanted, type_, after=semantic(name))

    def lines(self, ending: str) -> list[Line]:
        start = words(modifiers(self.prefix), type_name(self.result), " ", Span(self.name, "operation"), "(")
        end = words(")", self.result_semantic, ending)
        whole = words(start, joined(self.parameters), end)
        if len(text_of(whole)) <= LINE_LENGTH or len(self.parameters) < 2:
            return [*map(Line, self.attributes), Line(whole)]
        listed = [line(INDENT, each, "," * (each is not self.parameters[-1])) for each in self.parameters]
        return [*map(Line, self.attributes), Line(start), *listed, Line(end)]


def plain_head(declarations: Declarations, function: Function) -> Head:
    """Of any function, as its type and its annotation describe it."""
    function.load_body()
    head = Head(
        declarations.function_names[function], Names(declarations.names), declarations.program.entry_of(function)
    )
    annotation = _annotation(declarations, function)
    if function.value_type.returns is not ir.VOID:
        head.result = _type_of(declarations, function.value_type.returns, annotation.result if annotation else None)
    for argument in function.arguments:
        described = annotation.parameters[argument.index] if annotation else None
        type_ = _type_of(declarations, ir.pointee_or_self(argument.type), described)
        is_place = isinstance(argument.type, ir.PointerType)
        if any(each.name == "sret" for each in function.attributes.parameters.get(argument.index, ())):
            head.result, head.has_result_argument = type_, True
            head.arguments.append(Parameter("result", type_, is_place))
            continue
        if head.entry:
            wanted = _RAY_PARAMETERS.get(head.entry.kind, ("payload", "attributes"))[-bool(argument.index)]
            direction = "" if argument.index else "inout"
        else:
            wanted, direction = f"parameter{argument.index + 1}", _direction(described) * is_place
        name = head.names.claim(argument.name or wanted)
        head.arguments.append(Parameter(name, type_, is_place))
        head.parameters.append(words(modifiers(direction), declarator(type_, name, argument)))
    is_called = bool(declarations.code.call_graph.callers[function])
    if not function.is_declaration and not head.entry:
        head.prefix = "export" * (declarations.program.is_library and function.linkage != "internal")
        head.attributes += [attribute("noinline")] * (is_called and function.attributes.find("noinline") is not None)
    return head


def _annotation(declarations: Declarations, function: Function) -> FunctionAnnotation | None:
    found = declarations.program.function_annotations.get(function)
    found = found or declarations.code.shared(_reflected_annotations).get(function.name)
    return found if found and len(found.parameters) == len(function.arguments) else None


def _reflected_annotations(code: Code) -> dict[str, FunctionAnnotation]:
    reflection = code.program.reflection
    annotations = read_program(reflection.module).function_annotations if reflection else {}
    return {function.name: annotation for function, annotation in annotations.items()}


def _direction(described: ParameterAnnotation | None) -> str:
    directions = {ParameterQualifier.In: "", ParameterQualifier.Out: "out"}
    return directions.get(described.qualifier, "inout") if described else "inout"


def _type_of(declarations: Declarations, stored: ir.Type, described: ParameterAnnotation | None) -> Type:
    if isinstance(stored, ir.StructType) and stored.name.startswith(("dx.types.", "class.")) and described is None:
        raise InexpressibleError(f"a function takes a {stored}")
    kind = declarations.kind_of_component(described.field.component_type, Kind.UINT) if described else Kind.UINT
    type_ = declarations.type_of(stored, kind.category == "int")
    if described and described.field.matrix and not isinstance(type_, Array):
        return Matrix.in_rows(kind, described.field.matrix.rows, described.field.matrix.columns, True).without_rows()
    if kind is Kind.BOOL and isinstance(type_, Scalar | Vector):
        return numeric(kind, width_of(type_))
    return type_
