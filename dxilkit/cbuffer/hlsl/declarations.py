"""The layouts of the buffers that HLSL source declares, without a compiler."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path

from dxilkit.cbuffer.fields import check_expansion
from dxilkit.cbuffer.hlsl import builtins
from dxilkit.cbuffer.hlsl.bindings import Binding, read_packoffset, read_register
from dxilkit.cbuffer.hlsl.elements import ElementSources, Place, StructuredVariable, element_layouts, heap_constants
from dxilkit.cbuffer.hlsl.files import read_source
from dxilkit.cbuffer.hlsl.options import Arguments, Options, read_options
from dxilkit.cbuffer.hlsl.parser import ConstantType, HlslParser, StructuredType
from dxilkit.cbuffer.hlsl.syntax import Specifiers, Variable
from dxilkit.cbuffer.hlsl.tokens import Cursor, Token
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    BufferKind,
    Layout,
    Matrix,
    Member,
    Opaque,
    Scalar,
    Struct,
    Type,
    Vector,
    strip_arrays,
)
from dxilkit.cbuffer.packing import pack_block
from dxilkit.cbuffer.stored import unique_names
from dxilkit.common import limits
from dxilkit.errors import DxilError, LimitError

GLOBALS = "$Globals"
_MAX_NODES = 2 * limits.MAX_CBUFFER_ROWS


@dataclass(eq=False)
class Declared:
    constants: list[Layout]
    # How many of them are bound. Those from the heap come after these.
    bound_count: int
    _read_elements: Callable[[], list[Layout]]

    def elements(self) -> list[Layout]:
        """The structured buffers and payloads. Raises `DxilError` for one that cannot be read."""
        return self._elements

    @cached_property
    def _elements(self) -> list[Layout]:
        return self._read_elements()


def read_declarations(source: str | os.PathLike[str], args: Arguments = ()) -> Declared:
    """Lay out every buffer in HLSL text, or in the file at a `Path`, as `dxc` would with these arguments.

    `$Globals` comes first if it has members. Unlike DXC, this keeps the buffers that no code uses, and
    leaves `register` as None where the source names none.
    """
    # pcpp is slow to import, and most users never read source.
    from dxilkit.cbuffer.hlsl.preprocessor import preprocess

    options = read_options(args)
    if isinstance(source, os.PathLike):
        options.source_folder, source = Path(source).parent, read_source(Path(source))
    elif not isinstance(source, str):
        raise TypeError(f"expected HLSL as a str, or a Path to it, not {type(source).__name__}")
    elif re.fullmatch(r"[^\n;{}#*]*\.(hlsli?|fxh?)", source, re.IGNORECASE) and not source.startswith("//"):
        raise DxilError(f"{source!r} is a file name, not HLSL", hint="Pass it as a pathlib.Path.", line=1)
    reader = _BufferReader(Cursor(preprocess(source, options)), options)
    reader.read_all()
    return Declared(reader.layouts(), len(reader.bound()), reader.element_layouts)


@dataclass
class _Buffer:
    name: Token
    kind: BufferKind
    binding: Binding = field(default_factory=Binding)
    members: list[Member] = field(default_factory=list)
    # T, for a `ConstantBuffer<T>` or `TextureBuffer<T>`.
    struct: Struct | None = None
    count: int | None = 1
    # The namespaces around a block, which are no part of its members' names.
    prefix: str = ""


class _BufferReader(HlslParser):
    """Sorts global variables into their buffers."""

    def __init__(self, cursor: Cursor, options: Options) -> None:
        super().__init__(cursor, options)
        self._globals = self._current = _Buffer(cursor.peek()._replace(text=GLOBALS), "cbuffer")
        self._buffers: list[_Buffer] = []
        self._names: set[str] = set()
        self._elements = ElementSources()

    def element_layouts(self) -> list[Layout]:
        return element_layouts(self, self._elements)

    def skipped_function(self, start: int) -> None:
        self._elements.functions.append(Place(start, self.cursor.position, self.scope))

    def attribute(self, specifiers: Specifiers) -> bool:
        """Read an attribute if one is next, and take note of a struct that it marks as a payload."""
        cursor = self.cursor
        if cursor.at("[") and cursor.peek(1).text == "raypayload" and cursor.peek(-1).text == "struct":
            self._elements.marked_payloads.append(Place(cursor.position + 3, cursor.position + 4, self.scope))
        return super().attribute(specifiers)

    def bound(self) -> list[_Buffer]:
        has_globals = any(member.size for member in self._globals.members)
        return [self._globals, *self._buffers] if has_globals else self._buffers

    def layouts(self) -> list[Layout]:
        """What has been read, packed."""
        layouts, nodes = [], 0
        for buffer in self.bound() + self._from_the_heap():
            layouts.append(self._layout(buffer))
            try:
                nodes += check_expansion(layouts[-1])
            except LimitError as error:
                raise buffer.name.error(error.message, error.hint, LimitError) from None
            if nodes > _MAX_NODES:
                raise buffer.name.error("the buffers together have too many members", kind=LimitError)
        return layouts

    def _from_the_heap(self) -> list[_Buffer]:
        found = heap_constants(self, self._elements)
        names = unique_names(token.text for token in (*(each.name for each in self._buffers), *found.values()))
        return [
            _Buffer(token._replace(text=name), type_.kind, struct=type_.struct)
            for ((_, type_), token), name in zip(found.items(), names[len(self._buffers) :], strict=True)
        ]

    def _layout(self, buffer: _Buffer) -> Layout:
        if buffer.struct:
            members, size, type_name = buffer.struct.members, buffer.struct.size, buffer.struct.name
        else:
            (members, size), type_name = pack_block(buffer.members, self.options.has_16bit_types), None
        _, register, space, extra = buffer.binding
        register = None if register is None else register + extra
        name, is_zpr = buffer.name.text, self.options.is_row_major
        return Layout(name, buffer.kind, space, register, size, members, "declared", type_name, buffer.count, is_zpr)

    def own_declaration(self) -> bool:
        """Read a cbuffer or tbuffer block, or step over a technique of the old effects syntax."""
        cursor = self.cursor
        if cursor.at("cbuffer", "tbuffer"):
            self._block("cbuffer" if cursor.take().text == "cbuffer" else "tbuffer")
            return True
        word = cursor.peek().text
        if word.lower() in ("technique", "technique10", "technique11") and self.scope.lookup(word) is None:
            while not cursor.at("{"):
                cursor.take()
            cursor.skip()
            return True
        return False

    def _block(self, kind: BufferKind) -> None:
        cursor = self.cursor
        name = cursor.name(f"the {kind}'s name")
        annotations: dict[str, list[Token]] = {}
        while cursor.at(":"):
            if cursor.peek(1).text == "register":
                self.annotation(annotations)
            else:
                cursor.take()
                cursor.name("register")
        if cursor.at("<"):
            cursor.skip_angles()
        outer, self._current = (
            self._current,
            _Buffer(name, kind, _binding(name, kind, annotations), prefix=self.scope.prefix),
        )
        self._buffers.append(self._current)
        self.braced_declarations(self.scope)
        self._current = outer

    def global_variable(self, variable: Variable) -> None:
        """Add a variable to the block around it, or to `$Globals`, unless it lives elsewhere."""
        name = variable.name
        if variable.bit_width is not None or not name.text:
            raise name.error("a bitfield must be a member of a struct")
        words = variable.specifiers.words
        self._note_elements(variable)
        # Inside a block, DXC gives even a groupshared variable its space.
        if "static" in words or ("groupshared" in words and self._current is self._globals):
            return
        qualified_name = self.scope.prefix.removeprefix(self._current.prefix) + name.text
        if qualified_name in self._names:
            raise name.error(f"{name} is declared twice", "The members of all cbuffers share one namespace.")
        self._names.add(qualified_name)
        element = strip_arrays(variable.element.type)[0]
        if isinstance(element, ConstantType):
            binding = _binding(name, element.kind, variable.annotations)
            self._buffers.append(_Buffer(name, element.kind, binding, struct=element.struct, count=_count(variable)))
        elif not isinstance(element, Opaque):
            self._add_constant(qualified_name, variable)
        elif self._current is not self._globals and None not in variable.dimensions:
            self._current.members.append(Member(qualified_name, self.complete_type(variable).type, 0, line=name.line))

    def _note_elements(self, variable: Variable) -> None:
        token, element = variable.name, strip_arrays(variable.element.type)[0]
        type_ = variable.element.type
        for count in reversed(variable.dimensions):
            type_ = self.array_of(type_, count or 1)
        self._elements.global_types[token.text] = type_
        name = self.scope.prefix + token.text
        if "static" in variable.specifiers.words:
            # Any other static buffer is a second name for a bound one.
            start = variable.initialiser
            if start is None or self.cursor.tokens[start].text != "ResourceDescriptorHeap":
                return
            if isinstance(element, ConstantType):
                self._elements.static_constants[name, element] = token
        if isinstance(element, StructuredType):
            binding = read_register(variable.annotations.get("register"))
            self._elements.variables.append(StructuredVariable(name, token, element, binding, _count(variable)))
        elif isinstance(element, Struct):
            for member in element.members:
                if isinstance(member.type, StructuredType):
                    self._elements.variables.append(StructuredVariable(f"{name}.{member.name}", token, member.type))

    def _add_constant(self, name: str, variable: Variable) -> None:
        if variable.dimensions[:1] == [None] and variable.initialiser is not None:
            variable.dimensions[0] = self._implied_count(variable, variable.initialiser)
        type_ = self.complete_type(variable).type
        element = strip_arrays(type_)[0]
        if isinstance(element, Vector) and element.count > 4:
            raise variable.name.error("a constant buffer cannot hold a vector of more than 4 components")
        offset = self._explicit_offset(variable, type_)
        self._current.members.append(Member(name, type_, offset or 0, offset is not None, line=variable.name.line))

    def _explicit_offset(self, variable: Variable, type_: Type) -> int | None:
        """A block's members obey only packoffset, and those of `$Globals` only register."""
        packoffset = variable.annotations.get("packoffset")
        if self._current is not self._globals:
            return read_packoffset(packoffset, type_) if packoffset else None
        if packoffset:
            raise variable.name.error("packoffset needs a cbuffer around it", "For a global, use register(c0).")
        register = read_register(variable.annotations.get("register")).register
        return None if register is None else register * ROW_BYTES

    def _implied_count(self, variable: Variable, initialiser: int) -> int | None:
        """The size of `float2 a[] = {...}`. HLSL flattens the list, so it is the components that count."""
        cursor, components = self.cursor, 0
        with cursor.revisiting(initialiser):
            depth = int(cursor.accept("{"))
            while depth:
                depth += cursor.at("{") - cursor.at("}")
                if not cursor.accept("{", "}", ","):
                    components += self._initialiser_components()
        each = _components(variable.element.type) * prod(size or 0 for size in variable.dimensions[1:])
        return components // each if each and components and components % each == 0 else None

    def _initialiser_components(self) -> int:
        if builtins.NUMERIC.fullmatch(self.cursor.peek().text):
            count = _components(self.named_type().type)
            self.cursor.skip_to(",", "}")
            return count
        self.expression()
        return 1


def _count(variable: Variable) -> int | None:
    """How many resources it binds; None when unbounded."""
    sizes = [*variable.dimensions, *(array.count for array in strip_arrays(variable.element.type)[1])]
    return None if None in sizes else prod(size or 1 for size in sizes)


def _components(type_: Type) -> int:
    """How many numbers a scalar, vector or matrix holds; 0 for other types."""
    if isinstance(type_, Matrix):
        return type_.rows * type_.columns
    return type_.count if isinstance(type_, Vector) else int(isinstance(type_, Scalar))


def _binding(name: Token, kind: BufferKind, annotations: dict[str, list[Token]]) -> Binding:
    binding = read_register(annotations.get("register"))
    letter = "b" if kind in ("cbuffer", "ConstantBuffer") else "t"
    if binding.letter not in (None, letter):
        raise name.error(f"a {kind} needs a '{letter}' register, and {name} has '{binding.letter}'")
    return binding
