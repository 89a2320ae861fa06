"""What the readers of one module share."""

from collections.abc import Iterable
from typing import TypeVar

from dxilkit.assembly.parsing.hints import did_you_mean
from dxilkit.assembly.parsing.tokens import Cursor, shorten
from dxilkit.common.phrases import first_few
from dxilkit.errors import Fault, Place
from dxilkit.ir import types
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import GlobalValue, Module
from dxilkit.ir.type_checks import expression_problems, type_problems
from dxilkit.ir.types import PointerType, StructType, Type
from dxilkit.ir.values import ConstantExpr, Value

# A function's name, and the indices of a block and an instruction in it.
Site = tuple[str | None, int | None, int | None]
NOWHERE: Site = (None, None, None)
_MAX_SUGGESTIONS = 10
_Typed = TypeVar("_Typed", bound=Instruction | ConstantExpr)


class State:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.module = Module(header_comments=cursor.header_comments)
        self.globals: dict[str, GlobalValue] = {}
        # Those of the function being read.
        self.locals: dict[str, Value] = {}
        self.site = NOWHERE
        # Newer LLVM reads a leftover `i32*` as `ptr`; a stray `ptr` in DXIL leaves the other pointers typed.
        self.has_opaque_pointers = cursor.tokens.count("ptr") > cursor.tokens.count("*")
        # Functions pasted on their own, whose undeclared names are one fault and not one each.
        self.is_fragment = False
        self._undeclared: dict[str, int] = {}
        self._modern_tokens: dict[str, int] = {}
        self._suggestions_left = _MAX_SUGGESTIONS

    @property
    def looks_modern(self) -> bool:
        return self.has_opaque_pointers or bool(self._modern_tokens)

    def pointer_to(self, pointee: Type, address_space: int = 0) -> PointerType:
        return types.pointer(None if self.has_opaque_pointers else pointee, address_space)

    def register(self, key: str, value: GlobalValue, at: int) -> None:
        if self.globals.setdefault(key, value) is not value:
            raise self.cursor.error(f"{shorten(key)} is declared twice", "Delete or rename one of the two.", at)
        if value.name.startswith("llvm.dx."):
            self.modern("llvm.dx.* intrinsics", at)

    def modern(self, construct: str, at: int | None = None) -> None:
        """Notes something that only newer LLVM has; by default it is the token just taken."""
        at = self.cursor.position - 1 if at is None else at
        self._modern_tokens[construct] = min(at, self._modern_tokens.get(construct, at))

    def fault(self, message: str, hint: str = "", at: int | None = None) -> None:
        """Notes something wrong that need not stop the reading; by default it is at the token just taken."""
        line, column = self.cursor.place(self.cursor.position - 1 if at is None else at)
        self.module.faults.append(Fault(message, hint, Place(*self.site, line=line, column=column)))

    def checked(self, made: _Typed, at: int) -> _Typed:
        """Notes the first typing rule that it breaks, at the token `at`."""
        addressed = getattr(made, "source_type", None) or made.operands[0].type
        # In a fragment, a struct's members may simply not have been pasted.
        if self.is_fragment and any(map(_is_opaque, (addressed, *addressed.children))):
            return made
        problems = expression_problems(made) if isinstance(made, ConstantExpr) else type_problems(made)
        if problem := next(problems, None):
            self.fault(*problem, at)
        return made

    def undeclared(self, name: str, message: str, hint: str, at: int) -> None:
        if self.is_fragment:
            self._undeclared.setdefault(name, at)
        else:
            self.fault(message, hint, at)

    def suggest(self, word: str, choices: Iterable[str]) -> str:
        """Only the first few faults get a spelling hint, so that many of them cost no more than a few."""
        self._suggestions_left -= 1
        return did_you_mean(word, choices) if self._suggestions_left >= 0 else ""

    def finish(self) -> Module:
        module, self.site = self.module, NOWHERE
        if self._undeclared:
            listed = [shorten(name) for name in sorted(self._undeclared, key=self._undeclared.__getitem__)]
            self.fault(
                f"this is only part of a module: it does not declare {first_few(listed, 3)}",
                "Its code can be inspected as it is. To validate or assemble it, use the whole listing.",
                min(self._undeclared.values()),
            )
        for construct, at in sorted(self._modern_tokens.items(), key=lambda item: item[1]):
            module.modern_constructs[construct] = self.cursor.place(at)
        return module


def _is_opaque(type_: Type) -> bool:
    return isinstance(type_, StructType) and type_.is_opaque


def agree(first: Type, second: Type) -> bool:
    """The same type, or an opaque pointer and a typed one, which is reported once as a newer construct."""
    if isinstance(first, PointerType) and isinstance(second, PointerType) and None in (first.pointee, second.pointee):
        return first.address_space == second.address_space
    return first is second
