"""What a member's name says, across two languages' styles."""

import re

_FILLER = "pad|padding|unused|reserved|dummy"
_PLAIN_PADDING = re.compile(rf"(?:m_?|g_?)?_*(?:{_FILLER})[_\d]*|_+\d*|", re.IGNORECASE)
_LIKE_PADDING = re.compile(rf"(?:^|_)(?i:{_FILLER})(?![a-z])|[a-z](?:Pad|Padding)\d*$")


def plain_name(name: str) -> str:
    """A name without its `m_` or `g_`, case and underscores."""
    return re.sub(r"^[mgu]_|^[mg](?=[A-Z])|[\W_]", "", name).lower()


def without_type_prefix(name: str) -> str:
    """The plain name of `fJitter` or `g_iFrame` without the letter for its type."""
    return plain_name(re.sub(r"^(?:[mg]_)?[bfinuv](?=[A-Z])", "", name))


def is_named_alike(first: str, second: str) -> bool:
    return without_type_prefix(first) == without_type_prefix(second)


def is_padding(name: str) -> bool:
    """Whether the name says nothing but that it fills a gap, as `_pad0` does and `atlasPadding` does not."""
    return bool(_PLAIN_PADDING.fullmatch(name))


def may_be_padding(name: str) -> bool:
    """Whether it could be read so, as `lightPad` or `padding_camera` could."""
    return is_padding(name) or bool(_LIKE_PADDING.search(name))
