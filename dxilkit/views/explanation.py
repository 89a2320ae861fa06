"""A rule in words."""

import textwrap

from dxilkit.common.phrases import counted
from dxilkit.validation.rule import Rule
from dxilkit.views.html import Html, badge, code, coloured, escape, fold, heading, muted, prose, tag
from dxilkit.views.view import View

_MOST_SHOWN = 12


class Explanation(View):
    """The rules that match a query, best first."""

    _styles = ("report", "listing")

    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules

    @property
    def ids(self) -> list[str]:
        """The ids of the matching rules."""
        return [rule.id for rule in self._rules]

    def _html(self) -> Html:
        if len(self._rules) == 1:
            rule = self._rules[0]
            title = heading(rule.id, badge(rule.severity, "bad" if rule.severity == "error" else "warn"))
            return escape([title, explanation_html(rule, with_summary=True)])
        shown = [
            fold([code(rule.id), " ", muted(prose(rule.summary))], explanation_html(rule), is_open=not position)
            for position, rule in enumerate(self._rules[:_MOST_SHOWN])
        ]
        return escape([heading(counted(len(self._rules), "rule")), shown, muted(self._rest())])

    def _text(self) -> str:
        return "\n\n".join([*map(_rule_text, self._rules[:_MOST_SHOWN]), self._rest()]).rstrip()

    def _rest(self) -> str:
        rest = len(self._rules) - _MOST_SHOWN
        return f"and {rest} more: add a keyword to narrow the search" if rest > 0 else ""


def explanation_html(rule: Rule, with_summary: bool = False) -> Html:
    lines = _lines(rule) if with_summary else _lines(rule)[1:]
    items = [(title, prose(text)) for title, text in lines]
    items += [(title, _hlsl_html(source)) for title, source in _examples(rule)]
    return tag("dl", ([tag("dt", title), tag("dd", body)] for title, body in items), class_="dk-explanation")


def _examples(rule: Rule) -> list[tuple[str, str]]:
    if rule.example is None:
        return []
    profile, shared, bad, good = rule.example
    return [("Bad", "\n".join(filter(None, (f"// {profile}", shared, bad)))), ("Good", good)]


def _hlsl_html(source: str) -> Html:
    from dxilkit.views.listings.hlsl import hlsl_lines

    return tag("pre", Html("\n".join(map(coloured, hlsl_lines(source)))))


def _lines(rule: Rule) -> list[tuple[str, str]]:
    lines = [
        ("Requires", rule.summary),
        ("Why", rule.why),
        ("Fix", rule.fix),
        ("Since", "validator {}.{}".format(*rule.since) if rule.since else ""),
        ("Formerly", ", ".join(rule.aliases)),
    ]
    return [(title, text) for title, text in lines if text]


def _rule_text(rule: Rule) -> str:
    lines = (
        textwrap.fill(text, 100, initial_indent=f"  {title:10}", subsequent_indent=" " * 12)
        for title, text in _lines(rule)
    )
    examples = (f"  {title:10}{textwrap.indent(source, ' ' * 12).lstrip()}" for title, source in _examples(rule))
    return "\n".join([f"{rule.id} ({rule.severity})", *lines, *examples])
