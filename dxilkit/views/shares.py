"""A bar split into shares, with a legend: the byte map and the instruction mix."""

from collections.abc import Sequence
from typing import NamedTuple

from dxilkit.views.html import Html, muted, tag, with_plain_form

# A share narrower than this has no room for its label, which the legend has anyway.
_LABEL_SHARE_PER_CHARACTER = 0.013


class Share(NamedTuple):
    """`colour` indexes the palette of `base.css`."""

    label: str
    amount: int
    colour: int
    detail: str = ""


def shares_html(shares: Sequence[Share], unit: str = "") -> Html:
    total = sum(share.amount for share in shares) or 1
    segments, legend = [], []
    for share in shares:
        fits = share.amount / total > _LABEL_SHARE_PER_CHARACTER * (len(share.label) + 1)
        amount, colour = f"{share.amount:,}{unit}", f"--dk-tone:var(--dk-c{share.colour % 8})"
        title = f"{share.label}: {amount} ({share.amount / total:.0%}) {share.detail}".rstrip()
        segments.append(tag("span", share.label if fits else None, style=f"flex:{share.amount};{colour}", title=title))
        legend.append(tag("span", tag("i", style=colour), share.label, " ", muted(amount), "\u2003", title=title))
    return tag(
        "div", with_plain_form(tag("div", segments, class_="dk-shares"), None), tag("div", legend, class_="dk-legend")
    )
