"""Which findings fail a build."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from dxilkit.errors import DxilError
from dxilkit.validation.catalogue import all_rules


@dataclass(frozen=True)
class Policy:
    """Errors fail, and so do the rules in `failing`, unless they are in `ignored`. Both hold whole ids."""

    failing: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()

    def ignores(self, rule_id: str) -> bool:
        return rule_id in self.ignored

    def fails(self, rule_id: str, severity: str) -> bool:
        return not self.ignores(rule_id) and (severity == "error" or rule_id in self.failing)


ONLY_ERRORS_FAIL = Policy()


def read_policy(fail_on: str | Iterable[str], ignore: str | Iterable[str], extra_ids: Iterable[str] = ()) -> Policy:
    """Each item is an id, a category or a pattern, or several with commas. `extra_ids` are not in the catalogue."""
    if not fail_on and not ignore:
        return ONLY_ERRORS_FAIL
    ids = {name: rule.id for rule in all_rules().values() for name in (rule.id, *rule.aliases)}
    ids |= {name: name for name in extra_ids}
    return Policy(_matching(fail_on, ids), _matching(ignore, ids))


def _matching(items: str | Iterable[str], ids: dict[str, str]) -> frozenset[str]:
    chosen: set[str] = set()
    for item in [items] if isinstance(items, str) else items:
        for pattern in map(str.strip, item.split(",")):
            forms = (pattern.lower(), f"{pattern.lower()}.*")
            matched = {ids[name] for name in ids if any(fnmatchcase(name.lower(), form) for form in forms)}
            # A misspelt --fail-on would let through the very thing that it was meant to stop.
            if not matched:
                hint = "Give an id such as Advice.Digest, or a pattern such as 'Advice.*'; `explain` finds ids."
                raise DxilError(f"no rule matches {pattern!r}", hint=hint)
            chosen |= matched
    return frozenset(chosen)
