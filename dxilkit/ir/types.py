"""LLVM types. Make them with the lower-case functions, which intern them so that `is` compares them."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar, cast
from weakref import WeakValueDictionary

from dxilkit.common.limits import MAX_EXPANDED_NODES, MAX_NESTING_DEPTH
from dxilkit.errors import LimitError
from dxilkit.ir.names import quote_name, quote_string


class Type:
    """`str(type)` is its spelling in a listing; `children` are the types that it is made of."""

    __slots__ = ("__weakref__", "_depth", "_has_named_struct", "_nodes", "_pointer", "_text", "children")

    def __init__(self, children: tuple["Type", ...] = ()) -> None:
        self.children = children
        self._text: str | None = None
        self._pointer: PointerType | None = None
        self._depth: int = 1
        self._nodes: int = 1
        self._has_named_struct: bool = False
        for child in children:
            self._has_named_struct |= child._has_named_struct
            self._nodes += child._nodes
            if child._depth >= self._depth:
                self._depth = child._depth + 1
        if self._depth > MAX_NESTING_DEPTH:
            raise LimitError(f"a type is nested more than {MAX_NESTING_DEPTH} levels deep")
        if self._nodes > MAX_EXPANDED_NODES:
            raise LimitError(f"a type has more than {MAX_EXPANDED_NODES:,} parts when written out")

    def plain_pointer(self) -> "PointerType":
        """In address space 0. Every function has one, and keeping it here is quicker than interning it."""
        if self._pointer is None:
            made = PointerType(self, 0)
            with _interning:
                self._pointer = self._pointer or made
        return self._pointer

    def spell(self, child: Callable[["Type"], str]) -> str:
        """The type's text, with `child` spelling the types inside it."""
        raise NotImplementedError

    def __str__(self) -> str:
        if self._text is None:
            self._text = self.spell(str)
        return self._text

    def __repr__(self) -> str:
        return f"<type {self}>"


class KeywordType(Type):
    """A type with no parameters, such as `void` or `label`."""

    __slots__ = ("keyword",)

    def __init__(self, keyword: str) -> None:
        super().__init__()
        self.keyword = keyword

    def spell(self, child: Callable[[Type], str]) -> str:
        return self.keyword


class FloatType(KeywordType):
    __slots__ = ("bits",)

    def __init__(self, keyword: str, bits: int) -> None:
        super().__init__(keyword)
        self.bits = bits


class IntType(Type):
    __slots__ = ("bits",)

    def __init__(self, bits: int) -> None:
        super().__init__()
        self.bits = bits

    def spell(self, child: Callable[[Type], str]) -> str:
        return f"i{self.bits}"


class PointerType(Type):
    """`pointee` is None for newer LLVM's opaque `ptr`."""

    __slots__ = ("address_space", "pointee")

    def __init__(self, pointee: Type | None, address_space: int) -> None:
        super().__init__(() if pointee is None else (pointee,))
        self.pointee = pointee
        self.address_space = address_space

    def spell(self, child: Callable[[Type], str]) -> str:
        space = f" addrspace({self.address_space})" if self.address_space else ""
        return f"ptr{space}" if self.pointee is None else f"{child(self.pointee)}{space}*"


class SequenceType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: Type, count: int) -> None:
        super().__init__((element,))
        self.element = element
        self.count = count


class ArrayType(SequenceType):
    __slots__ = ()

    def spell(self, child: Callable[[Type], str]) -> str:
        return f"[{self.count} x {child(self.element)}]"


class VectorType(SequenceType):
    __slots__ = ()

    def spell(self, child: Callable[[Type], str]) -> str:
        return f"<{self.count} x {child(self.element)}>"


class StructType(Type):
    """A literal struct (from `literal_struct`) or an identified one (from `named_struct`).

    An identified struct belongs to one module and is opaque until `define`. Its name is "" when
    a listing numbers it.
    """

    __slots__ = ("is_literal", "is_opaque", "is_packed", "name")

    def __init__(self, name: str, members: tuple[Type, ...] | None, is_packed: bool) -> None:
        super().__init__(members or ())
        self.name = name
        self.is_literal = members is not None
        self.is_opaque = members is None
        self.is_packed = is_packed
        self._has_named_struct |= members is None

    @property
    def members(self) -> tuple[Type, ...]:
        return self.children

    def define(self, members: Iterable[Type], is_packed: bool = False) -> None:
        self.children = tuple(members)
        self.is_packed = is_packed
        self.is_opaque = False

    def spell_body(self, child: Callable[[Type], str]) -> str:
        if self.is_opaque:
            return "opaque"
        body = f"{{ {', '.join(map(child, self.children))} }}" if self.children else "{}"
        return f"<{body}>" if self.is_packed else body

    def spell(self, child: Callable[[Type], str]) -> str:
        return self.spell_body(child) if self.is_literal else f"%{quote_name(self.name)}"


class FunctionType(Type):
    __slots__ = ("is_variadic", "parameters", "returns")

    def __init__(self, returns: Type, parameters: tuple[Type, ...], is_variadic: bool) -> None:
        super().__init__((returns, *parameters))
        self.returns = returns
        self.parameters = parameters
        self.is_variadic = is_variadic

    def spell(self, child: Callable[[Type], str]) -> str:
        parameters = [*map(child, self.parameters), *(["..."] if self.is_variadic else [])]
        return f"{child(self.returns)} ({', '.join(parameters)})"


class TargetType(Type):
    """Newer LLVM's `target("dx.RawBuffer", float, 0, 0)`; its type parameters are its `children`."""

    __slots__ = ("integers", "name")

    def __init__(self, name: str, types: tuple[Type, ...], integers: tuple[int, ...]) -> None:
        super().__init__(types)
        self.name = name
        self.integers = integers

    def spell(self, child: Callable[[Type], str]) -> str:
        return f"target({', '.join([quote_string(self.name), *map(child, self.children), *map(str, self.integers)])})"


_T = TypeVar("_T", bound=Type)
# Keys hold ids, not types, so that a module's types die with it even when they are cyclic.
_interned: WeakValueDictionary[Hashable, Type] = WeakValueDictionary()
_interning = threading.Lock()
# Types such as `float (i32, float)` are the same in the next module, so the latest are kept alive for it.
_kept: deque[Type] = deque(maxlen=256)
_MOST_KEPT_NODES = 32


def _intern(key: Hashable, make: Callable[[], _T]) -> _T:
    found = _interned.get(key)
    if found is None:
        made = make()
        with _interning:
            found = _interned.setdefault(key, made)
        if not found._has_named_struct and found._nodes <= _MOST_KEPT_NODES:
            _kept.append(found)
    return cast(_T, found)


def integer(bits: int) -> IntType:
    return _intern(bits, lambda: IntType(bits))


def pointer(pointee: Type | None, address_space: int = 0) -> PointerType:
    if pointee is not None and not address_space:
        return pointee.plain_pointer()
    return _intern(("*", id(pointee), address_space), lambda: PointerType(pointee, address_space))


def array(element: Type, count: int) -> ArrayType:
    return _intern(("[", id(element), count), lambda: ArrayType(element, count))


def vector(element: Type, count: int) -> VectorType:
    return _intern(("<", id(element), count), lambda: VectorType(element, count))


def literal_struct(members: Iterable[Type], is_packed: bool = False) -> StructType:
    held = tuple(members)
    return _intern(("{", is_packed, *map(id, held)), lambda: StructType("", held, is_packed))


def named_struct(name: str) -> StructType:
    return StructType(name, None, False)


def function(returns: Type, parameters: Iterable[Type], is_variadic: bool = False) -> FunctionType:
    held = tuple(parameters)
    return _intern(("(", is_variadic, id(returns), *map(id, held)), lambda: FunctionType(returns, held, is_variadic))


def target(name: str, types: Iterable[Type], integers: Iterable[int]) -> TargetType:
    held, numbers = tuple(types), tuple(integers)
    return _intern(("target", name, numbers, *map(id, held)), lambda: TargetType(name, held, numbers))


def scalar_of(type_: Type) -> Type:
    """A vector's element type, or the type itself."""
    return type_.element if isinstance(type_, VectorType) else type_


def pointee_or_self(type_: Type) -> Type:
    return type_.pointee if isinstance(type_, PointerType) and type_.pointee is not None else type_


VOID = KeywordType("void")
LABEL = KeywordType("label")
METADATA = KeywordType("metadata")
X86_MMX = KeywordType("x86_mmx")
TOKEN = KeywordType("token")
# Stands in where a damaged file names no usable type.
INVALID = KeywordType("<invalid>")

HALF = FloatType("half", 16)
BFLOAT = FloatType("bfloat", 16)
FLOAT = FloatType("float", 32)
DOUBLE = FloatType("double", 64)
X86_FP80 = FloatType("x86_fp80", 80)
FP128 = FloatType("fp128", 128)
PPC_FP128 = FloatType("ppc_fp128", 128)

I1, I8, I16, I32, I64 = (integer(bits) for bits in (1, 8, 16, 32, 64))
