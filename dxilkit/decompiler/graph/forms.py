"""The kinds of node: how each is written, how it reads integers, and how far it may move."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Literal

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_COMMUTATIVE = ("+", "*", "&", "|", "^", "==", "!=", "&&", "||", "min", "max", "mad")
EVERY_OPERAND = 99


class Motion(Enum):
    # Depends on its operands alone.
    PURE = auto()
    # Reads what an effect may change, so it stays between the same two effects.
    READ = auto()
    # As a read, and it also depends on which other threads reach it: derivatives and wave operations.
    CONVERGENT = auto()
    EFFECT = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """Forms are shared, so that `is` compares them.

    `is_signed` is how integer operands must be read, or None if it makes no difference. With `follows` the result has
    the operands' sign. The first `elementwise` operands may be vectors, to which it applies component by component.
    """

    op: str
    syntax: Literal["infix", "prefix", "call", "method", "special"]
    motion: Motion = Motion.PURE
    is_signed: bool | None = None
    follows: bool = False
    elementwise: int = 0
    is_commutative: bool = False


@cache
def _shared(
    op: str,
    syntax: Literal["infix", "prefix", "call", "method", "special"],
    motion: Motion,
    is_signed: bool | None,
    follows: bool,
    elementwise: int,
) -> Form:
    return Form(op, syntax, motion, is_signed, follows, elementwise, op in _COMMUTATIVE)


@cache
def infix(op: str, is_signed: bool | None = None) -> Form:
    return _shared(op, "infix", Motion.PURE, is_signed, is_signed is None and op not in COMPARISONS, EVERY_OPERAND)


def intrinsic(
    name: str,
    is_signed: bool | None = None,
    *,
    follows: bool = False,
    motion: Motion = Motion.PURE,
    elementwise: int = EVERY_OPERAND,
) -> Form:
    """A function that works on each component."""
    return _shared(name, "call", motion, is_signed, follows, elementwise)


def function(name: str, motion: Motion = Motion.PURE) -> Form:
    return _shared(name, "call", motion, None, False, 0)


def method(name: str, motion: Motion = Motion.PURE) -> Form:
    """Its first operand is the object."""
    return _shared(name, "method", motion, None, False, 0)


def conversion(is_signed: bool | None = None) -> Form:
    """To the node's type."""
    return _shared("convert", "special", Motion.PURE, is_signed, False, 1)


NEGATE = Form("neg", "prefix", follows=True, elementwise=1)
COMPLEMENT = Form("~", "prefix", follows=True, elementwise=1)
NOT = Form("!", "prefix", elementwise=1)
SELECT = Form("select", "special", follows=True, elementwise=3)
# Its operands line up with its block's incoming edges.
PHI = Form("phi", "special", follows=True, elementwise=1 << 30)

# `data` is the bits of a scalar.
CONSTANT = Form("constant", "special")
# `data` is the name of a global, a parameter or a built-in constant.
NAME = Form("name", "special")
# `data` is a `Variable`.
VARIABLE = Form("variable", "special")
# `data` is the member's name.
MEMBER = Form("member", "special")
INDEX = Form("index", "special")
# `data` is the component's number; in a matrix they count row by row.
LANE = Form("lane", "special", follows=True)
# `data` is a tuple of such numbers.
SWIZZLE = Form("swizzle", "special", follows=True)
SPLAT = Form("splat", "special", follows=True)
# A vector or matrix made of its operands' components.
PACK = Form("pack", "special", follows=True)
# A struct made of its operands, which only a declaration can say.
INITIALIZER = Form("initializer", "special")
# Cuts a matrix down to the node's type.
TRUNCATE = Form("truncate", "special")
# Stands for its operand. It is what a node becomes when it turns out to be another.
ALIAS = Form("alias", "special")

READ = Form("read", "special", Motion.READ, follows=True)
# Its operands are a place and the value.
STORE = Form("store", "special", Motion.EFFECT)
DISCARD = Form("discard", "special", Motion.EFFECT)
# What HLSL cannot say. `data` is a name for it and the reason.
PSEUDO_CALL = Form("pseudo", "special", Motion.EFFECT)

NON_UNIFORM = Form("NonUniformResourceIndex", "call", follows=True)
# Of one of the module's own functions, whose name is `data`.
CALL = Form("call", "call", Motion.EFFECT)
# A resource from a descriptor heap. Its operands are the heap and the index.
FROM_HEAP = Form("heap", "special")
# Its operand with the node's own sign, and never a literal without a type.
EXACTLY = Form("exactly", "special")
