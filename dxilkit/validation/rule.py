"""Declaring rules and the checks that enforce them.

    NO_DIVISION = rule("Instr.NoUDivByZero", summary="...", why="...", fix="...")

    @check(NO_DIVISION, over=instructions("udiv", "urem"))
    def divisor_is_not_zero(ctx: Context, division: Instruction) -> None:
        if int_value(division.operands[1]) == 0:
            ctx.report(NO_DIVISION, "the divisor is the constant 0", at=division)

`over` picks a check's subjects (see `subjects`, or pass any function of the context). A rule is "not
applicable" when none of its checks had a subject, or when its `applies` says no.
"""

import enum
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from dxilkit.validation.context import Context

_Subject = TypeVar("_Subject")


class Needs(enum.IntEnum):
    """What must have been read for a check to mean anything. Checks run in this order."""

    # Only `ctx.container`, which is None for text and bare bitcode.
    NOTHING = 0
    # `ctx.module`, however damaged, and in either dialect.
    MODULE = 1
    # A whole module of DXIL's dialect; `ctx.program` may have faults.
    WHOLE_MODULE = 2
    # `ctx.program` without faults. Function bodies may have faults, so do not judge them.
    METADATA = 3
    # Also every function body without faults.
    CODE = 4


class Example(NamedTuple):
    """Two whole shaders for `profile`, once `shared` is put before each: one breaks the rule, and one does not."""

    profile: str
    shared: str
    bad: str
    good: str


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    id: str
    summary: str
    why: str
    fix: str
    aliases: tuple[str, ...] = ()
    since: tuple[int, int] | None = None
    unreachable: str = ""
    applies: Callable[["Context"], object] | None = None
    example: Example | None = None

    @property
    def category(self) -> str:
        return self.id.partition(".")[0]

    @property
    def severity(self) -> str:
        return "advice" if self.category == "Advice" else "error"


@dataclass(frozen=True, slots=True, eq=False)
class Check:
    run: Callable[["Context", Any], None]
    over: Callable[["Context"], Iterable[Any]]
    rules: tuple[Rule, ...]
    needs: Needs


RULES: dict[str, Rule] = {}
CHECKS: list[Check] = []


def rule(
    id: str,
    *,
    summary: str,
    why: str,
    fix: str,
    aliases: tuple[str, ...] = (),
    since: tuple[int, int] | None = None,
    unreachable: str = "",
    applies: Callable[["Context"], object] | None = None,
    example: Example | None = None,
) -> Rule:
    """Declare a rule: what it requires, why the hardware or runtime needs it, and the usual fix.

    `aliases` are its former ids, and `since` is the first validator version that had it.
    `unreachable` says why no input can break it. `applies` is for a rule that is about less than its
    check's subjects: where it gives a false value, the rule is "not applicable" unless it was reported.
    """
    if id in RULES:
        raise ValueError(f"{id} is declared twice")
    RULES[id] = Rule(id, summary, why, fix, aliases, since, unreachable, applies, example)
    return RULES[id]


def check(
    *rules: Rule, over: Callable[["Context"], Iterable[_Subject]], needs: Needs = Needs.CODE
) -> Callable[[Callable[["Context", _Subject], None]], Callable[["Context", _Subject], None]]:
    """Register a function that is called once for each subject, and may report only `rules`."""

    def register(run: Callable[["Context", _Subject], None]) -> Callable[["Context", _Subject], None]:
        CHECKS.append(Check(run, over, rules, needs))
        return run

    return register
