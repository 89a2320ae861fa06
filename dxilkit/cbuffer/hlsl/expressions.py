"""Constant expressions: array sizes, bitfield widths, template arguments and `#if` conditions."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dxilkit.cbuffer.hlsl.tokens import Cursor, Token
from dxilkit.cbuffer.model import Kind

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE: dict[str, Callable[[int, int], int]] = {"|": operator.or_, "^": operator.xor, "&": operator.and_}
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9][0-9]{0,31})(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(r"((?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(?:e[+-]?[0-9]+)?)[fhl]?")


class Constant(NamedTuple):
    """A number and its type. A literal has none, and takes on that of the other operand."""

    value: int | float
    kind: Kind | None = None


def converted(value: int | float, kind: Kind | None) -> Constant:
    """The value as that type holds it: integers wrap, and floats lose their fraction."""
    if kind is not None and kind.category == "bool":
        return Constant(int(bool(value)), kind)
    if kind.category == "float" if kind else isinstance(value, float):
        return Constant(float(value), kind)
    bits = 8 * kind.size if kind else 64
    wrapped = (int(value) if math.isfinite(value) else 0) % (1 << bits)
    is_signed = kind is None or kind.category == "int"
    return Constant(wrapped - (1 << bits) if is_signed and wrapped >> (bits - 1) else wrapped, kind)


def _common_kind(left: Constant, right: Constant) -> Kind | None:
    if isinstance(left.value, float) or isinstance(right.value, float):
        return Kind.DOUBLE
    kinds = [Kind.INT if kind.category == "bool" else kind for kind in (left.kind, right.kind) if kind]
    return max(kinds, key=lambda kind: (kind.size, kind.category == "uint"), default=None)


class Expressions:
    """Evaluates the expression at the cursor. A subclass says what names and casts mean."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        # False in the arm that `&&`, `||` or `?:` does not take, where dividing by zero is harmless.
        self._is_live = True

    def named(self) -> Constant:
        """Read an operand that starts with a name."""
        raise NotImplementedError

    def cast(self) -> Kind | None:
        """Read a scalar type's name if one is next."""
        return None

    def integer(self, what: str) -> int:
        """Read an expression that must be a whole number."""
        start = self.cursor.peek()
        value = self.expression().value
        if isinstance(value, float):
            raise start.error(f"{what} must be an integer, and this is {value}")
        return value

    def expression(self, in_angles: bool = False) -> Constant:
        """Read an expression. Between a template's angle brackets, `>` ends it."""
        with self.cursor.nested():
            condition = self._binary(1, in_angles)
            if not self.cursor.accept("?"):
                return condition
            was_live = self._is_live
            try:
                self._is_live = was_live and bool(condition.value)
                if_true = self.expression()
                self.cursor.expect(":")
                self._is_live = was_live and not condition.value
                if_false = self.expression(in_angles)
            finally:
                self._is_live = was_live
            return if_true if condition.value else if_false

    def _binary(self, least: int, in_angles: bool) -> Constant:
        left = self._unary()
        while True:
            token = self.cursor.peek()
            symbol = ">>" if token.text == self.cursor.peek(1).text == ">" else token.text
            if _PRECEDENCE.get(symbol, 0) < least or (in_angles and token.text == ">"):
                return left
            self.cursor.position += 2 if symbol == ">>" else 1
            was_live = self._is_live
            try:
                self._is_live = was_live and symbol != ("||" if left.value else "&&")
                with self.cursor.nested():
                    right = self._binary(_PRECEDENCE[symbol] + 1, in_angles)
            finally:
                self._is_live = was_live
            left = self._combine(token, symbol, left, right)

    def _combine(self, token: Token, symbol: str, left: Constant, right: Constant) -> Constant:
        if symbol in ("&&", "||"):
            return converted((all if symbol == "&&" else any)((left.value, right.value)), Kind.BOOL)
        kind = _common_kind(left, left if symbol in ("<<", ">>") else right)
        a, b = converted(left.value, kind).value, converted(right.value, kind).value
        if symbol in _COMPARISONS:
            return converted(_COMPARISONS[symbol](a, b), Kind.BOOL)
        if symbol in _ARITHMETIC:
            return converted(_ARITHMETIC[symbol](a, b), kind)
        if symbol in ("/", "%") and not b:
            if self._is_live:
                raise token.error("division by zero")
            return Constant(0, kind)
        if isinstance(a, float) or isinstance(b, float):
            if symbol != "/":
                raise token.error(f"'{symbol}' needs integers")
            return Constant(a / b, kind)
        return converted(_integer_operation(symbol, a, b, 8 * kind.size if kind else 64), kind)

    def _unary(self) -> Constant:
        with self.cursor.nested():
            token = self.cursor.peek()
            if self.cursor.accept("+", "-", "!", "~"):
                return _prefixed(token, self._unary())
            if self.cursor.accept("("):
                return self._parenthesised()
            if self.cursor.accept("true", "false"):
                return Constant(int(token.text == "true"), Kind.BOOL)
            if token.is_name or token.text == "::":
                return self.named()
            return self._literal()

    def _parenthesised(self) -> Constant:
        start = self.cursor.position
        kind = self.cast()
        if kind and self.cursor.accept(")"):
            return converted(self._unary().value, kind)
        self.cursor.position = start
        inner = self.expression()
        self.cursor.expect(")")
        return inner

    def _literal(self) -> Constant:
        text = self.cursor.peek().text
        if found := _INTEGER.fullmatch(text.lower()):
            digits, suffix = found.groups()
            value = int(digits, 8) if digits[0] == "0" and digits.isdigit() else int(digits, 0)
            is_wide = "l" in suffix or value >> 32
            constant = converted(value, (Kind.UINT64 if is_wide else Kind.UINT) if "u" in suffix else None)
        elif found := _FLOAT.fullmatch(text.lower()):
            constant = Constant(float(found[1]))
        elif len(text) == 3 and text[0] == "'":
            constant = Constant(ord(text[1]))
        else:
            raise self.cursor.unexpected("a constant")
        self.cursor.take()
        return constant


def _prefixed(token: Token, operand: Constant) -> Constant:
    value, kind = operand.value, _common_kind(operand, operand)
    if token.text == "!":
        return Constant(int(not value), Kind.BOOL)
    if token.text != "~":
        return converted(-value if token.text == "-" else value, kind)
    if isinstance(value, float):
        raise token.error("'~' needs an integer")
    return converted(~value, kind)


def _integer_operation(symbol: str, a: int, b: int, bits: int) -> int:
    if symbol in _BITWISE:
        return _BITWISE[symbol](a, b)
    if symbol in ("<<", ">>"):
        return a << b % bits if symbol == "<<" else a >> b % bits
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient if symbol == "/" else a - quotient * b
