"""Every rule and check, found by importing the `rules` package."""

import importlib
import pkgutil
from functools import cache

from dxilkit.validation import rules
from dxilkit.validation.rule import CHECKS, RULES, Check, Rule


@cache
def _import_rules() -> None:
    for found in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        importlib.import_module(found.name)


@cache
def all_rules() -> dict[str, Rule]:
    """By id, DXC's rules first."""
    _import_rules()
    return {rule.id: rule for rule in sorted(RULES.values(), key=lambda rule: (rule.severity != "error", rule.id))}


@cache
def all_checks() -> list[Check]:
    _import_rules()
    return sorted(CHECKS, key=lambda check: (check.needs, check.run.__module__))


def find_rules(query: str) -> list[Rule]:
    """The rule with that id, former id or bare name; otherwise those that mention every word, best first."""
    wanted = query.strip().lower()
    named = [
        rule
        for rule in all_rules().values()
        if any(wanted in (name.lower(), name.lower().partition(".")[2]) for name in (rule.id, *rule.aliases))
    ]
    if named:
        return named
    words = wanted.split()
    scores: dict[Rule, int] = {}
    for rule in all_rules().values():
        heading = " ".join((rule.id, *rule.aliases, rule.summary)).lower()
        if words and all(word in f"{heading} {rule.why} {rule.fix}".lower() for word in words):
            scores[rule] = sum(word in heading for word in words) + sum(word in rule.id.lower() for word in words)
    return sorted(scores, key=lambda rule: -scores[rule])
