"""What a module's functions share: its types, resources, global variables and the names of all of them."""

import re

from dxilkit.cbuffer.annotated import KIND_OF_TYPE, MIN_PRECISION, AnnotatedStructs, struct_name
from dxilkit.cbuffer.elements import element_buffer
from dxilkit.cbuffer.model import Array, Kind, Struct, Type
from dxilkit.common.spans import Span
from dxilkit.decompiler.declaring.resources import Resources
from dxilkit.decompiler.declaring.structs import Structs, with_member_sign
from dxilkit.decompiler.graph.numeric import InexpressibleError, kind_of_component, numeric, with_sign
from dxilkit.decompiler.names import Names
from dxilkit.decompiler.writing.words import keyword, words
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.ir import types as ir
from dxilkit.ir.instructions import MemoryAccess
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.spec.enums import AddressSpace, ComponentType, PayloadAccess, PayloadStage

_MAX_VECTOR = 1024
# In a mangled name: an array of vectors or one vector, with the digit that is one less than its length.
_MANGLED_VECTOR = re.compile(r"@@3(?:PA(?:Y\w+?@?\$\$CA)?)?V\?\$vector@(\w|_\w|\$\w+?@)\$0([123])@@A")
# One component of a vector that DXC has split.
_MANGLED_COMPONENT = re.compile(r"(.*@@3V\?\$vector@[^$]+\$0([123])@@A)\.([0-3])")
_MANGLED_INT = re.compile(r"@@3(?:PA(?:Y\w+?@?\$\$CA)?)?(?:V\?\$vector@)?(?:H|F|_J)")


class Declarations:
    """`plain` holds what must be declared as plain words, because the layout that it seemed to have does not fit."""

    def __init__(self, code: Code, plain: dict[object, Kind]) -> None:
        self.code = code
        self.program = program = code.program
        self.plain = plain
        self.names = Names()
        self.structs = Structs(self.names)
        self.function_names: dict[Function, str] = {}
        # Functions go first, since those are the names that others must find.
        for entry in program.entries:
            if entry.function:
                self.function_names[entry.function] = self.names.claim(demangle(entry.name or entry.function.name))
        overloaded: dict[str, str] = {}
        for function in code.module.functions:
            if function not in self.function_names and not function.name.startswith(("dx.", "llvm.")):
                name = demangle(function.name)
                is_overload = name in overloaded and function.linkage != "internal"
                overloaded[name] = self.function_names[function] = (
                    overloaded[name] if is_overload else self.names.claim(name)
                )
        self.resources = Resources(code, self.names, self.structs, plain)
        # Those that the code uses, with their names and types.
        self.globals: dict[GlobalVariable, tuple[str, Type]] = {}
        self._split_vectors: dict[str, GlobalVariable] = {}
        self.has_payload_qualifiers = False
        self._types: dict[ir.Type, Type] = {}
        self._annotated = AnnotatedStructs(program, program.uses_min_precision, code.sizes)
        self._kinds = {type_: self._narrowed(with_sign(kind, False)) for type_, kind in KIND_OF_TYPE.items()}

    def _narrowed(self, kind: Kind) -> Kind:
        return MIN_PRECISION.get(kind, kind) if self.program.uses_min_precision else kind

    def kind_of(self, type_: ir.Type) -> Kind:
        """Of a scalar or of a vector's components. Integers are taken as unsigned, and odd widths as wider ones."""
        kind = self._kinds.get(type_) or self._kinds.get(ir.scalar_of(type_))
        if kind is None and isinstance(type_, ir.IntType) and type_.bits < 64:
            kind = Kind.UINT if type_.bits < 32 else Kind.UINT64
        if kind is None:
            raise InexpressibleError(f"HLSL has no number like {type_}")
        return kind

    def kind_of_component(self, component: ComponentType, otherwise: Kind) -> Kind:
        return kind_of_component(component, self.program.uses_min_precision, otherwise)

    def type_of(self, type_: ir.Type, is_signed: bool = False) -> Type:
        """A type that lies in memory as this one does."""
        counts = []
        while isinstance(type_, ir.ArrayType):
            counts.append(type_.count)
            type_ = type_.element
        if isinstance(type_, ir.StructType):
            found = self._types.get(type_) or self._types.setdefault(type_, self._struct(type_))
        else:
            width = type_.count if isinstance(type_, ir.VectorType) else 1
            if not 0 < width <= _MAX_VECTOR:
                raise InexpressibleError(f"HLSL has no vector of {width:,} components")
            found = numeric(with_sign(self.kind_of(type_), is_signed), width)
        for count in reversed(counts):
            found = Array.without_rows(found, count)
        return found

    def _struct(self, type_: ir.StructType) -> Type:
        payload = element_buffer(self.code, type_)
        members = payload.layout.members if payload else self._annotated.members(type_)
        if payload and not payload.layout.has_names:
            # A dispatch grid must be unsigned, and nothing else minds.
            members = tuple(with_member_sign(member, False) for member in members)
        found = self.structs.declared(Struct(struct_name(type_.name), members, self.code.sizes.size(type_)), False)
        self._qualify(found, type_)
        return found

    def _qualify(self, payload: Type, stored: ir.Type) -> None:
        """It recurses over the nesting of structs, which their reader has limited."""
        qualifiers = self.program.payload_qualifiers.get(stored) if isinstance(stored, ir.StructType) else None
        if not qualifiers or not isinstance(payload, Struct) or payload.name not in self.structs.declarations:
            return
        self.has_payload_qualifiers = True
        declaration = self.structs.declarations[payload.name]
        declaration.attribute = words("[", keyword("raypayload"), "]")
        for member, each, inner in zip(payload.members, qualifiers, stored.children, strict=False):
            self._qualify(member.type, inner)
            parts: list[Span] = []
            for word, access in (("read", PayloadAccess.Read), ("write", PayloadAccess.Write)):
                stages = ", ".join(stage.label.lower() for stage in PayloadStage if each.access(stage) & access)
                parts += words(" : ", keyword(word), f"({stages})")
            declaration.after[member.name] = parts if each.mask or not isinstance(member.type, Struct) else []

    def global_of(self, variable: GlobalVariable) -> tuple[str, Type, int]:
        """The name and type of the variable that it is or is part of, and its offset in that."""
        part = _MANGLED_COMPONENT.fullmatch(variable.name)
        if part and variable.type.address_space == AddressSpace.GroupShared and variable.value_type in KIND_OF_TYPE:
            kind = with_sign(self.kind_of(variable.value_type), bool(_MANGLED_INT.search(variable.name)))
            first = self._split_vectors.setdefault(part[1], variable)
            if first not in self.globals:
                self.globals[first] = self.names.claim(demangle(part[1])), numeric(kind, int(part[2]) + 1)
            return *self.globals[first], int(part[3]) * kind.size
        if variable not in self.globals:
            # DXC adds the number of each member that it splits a struct into.
            members = "".join(re.findall(r"\.\d+\b", variable.name)) if variable.name.startswith("\x01") else ""
            stem = re.sub(r"(\.(v|1dim|hca|\d+))+$", "", demangle(variable.name))
            name = self.names.claim(stem + members or "global")
            self.globals[variable] = name, self._global_type(variable)
        return *self.globals[variable], 0

    def _global_type(self, variable: GlobalVariable) -> Type:
        """DXC flattens an array of vectors, but its mangled name still tells what it was."""
        stored = variable.value_type
        is_signed = self._atomic_sign(variable)
        type_ = self.type_of(stored, bool(_MANGLED_INT.search(variable.name)) if is_signed is None else is_signed)
        vector = _MANGLED_VECTOR.search(variable.name)
        is_flat = isinstance(stored, ir.ArrayType) and stored.element in KIND_OF_TYPE
        if not vector or not is_flat or variable in self.plain or not re.search(r"@A(\.v|\.1dim)+$", variable.name):
            return type_
        width = int(vector[2]) + 1
        if not isinstance(type_, Array) or type_.count % width or not isinstance(stored, ir.ArrayType):
            return type_
        kind = with_sign(
            self.kind_of(stored.element), vector[1] in ("H", "F", "_J") if is_signed is None else is_signed
        )
        return Array.without_rows(numeric(kind, width), type_.count // width)

    def _atomic_sign(self, variable: GlobalVariable) -> bool | None:
        """`InterlockedMin` and `InterlockedMax` take their sign from the variable."""
        for atomic in self.code.index.by_opcode.get("atomicrmw", ()):
            is_ordered = isinstance(atomic, MemoryAccess) and atomic.operation.endswith(("min", "max"))
            if (
                is_ordered
                and isinstance(atomic, MemoryAccess)
                and self.code.pointer_roots.of(atomic.pointer) is variable
            ):
                return not atomic.operation.startswith("u")
        return None
