"""A container as a byte map, and each part decoded."""

import dataclasses
import enum
import pprint
from collections.abc import Mapping
from typing import TypeAlias

from dxilkit.common.phrases import counted
from dxilkit.container.decode import RawPart, decode_part, describe_part
from dxilkit.container.file import PART_HEADER_SIZE, Container, Part
from dxilkit.errors import DxilError
from dxilkit.spec.flags import bit_names
from dxilkit.spec.shader_models import version_text
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, note, shorten, table, tag
from dxilkit.views.shares import Share, shares_html
from dxilkit.views.view import View

Plain: TypeAlias = "dict[str, Plain] | list[Plain] | str | int | float | None"

_MOST_PARTS = 24
_MOST_ITEMS = 24
_DUMPED_BYTES = 128
_COLOURS = {"DXIL": 0, "STAT": 1, "ILDB": 3, "PSV0": 2, "RDAT": 2, "ISG1": 4, "OSG1": 5, "PSG1": 3, "RTS0": 6}
DIGESTS = {
    "valid": ("signed", "good", "The digest matches the contents."),
    "unsigned": ("unsigned", "warn", "The digest is all zeros: no validator has signed this container."),
    "stale": ("stale digest", "bad", "The digest does not match: the container changed after it was signed."),
    "bypass": ("bypass digest", "warn", "The digest is the marker that asks the runtime to skip its check."),
    "preview": ("preview digest", "warn", "The digest is the marker of a preview shader model."),
}


class PartView(View):
    """One part of a container."""

    _styles = ("overview",)

    def __init__(self, container: Container, fourcc: str) -> None:
        part = container.part(fourcc)
        if part is None:
            names = ", ".join(each.fourcc for each in container.parts[:_MOST_PARTS])
            raise DxilError(f"this container has no part {fourcc!r}; it has {names or 'none'}")
        self._container = container
        self._part = part

    @property
    def data(self) -> bytes:
        """The part's bytes, without its name and size."""
        return self._part.data

    @property
    def fields(self) -> "dict[str, Plain]":
        """The contents as plain dicts, lists, numbers and strings. An unknown part has only its `size`."""
        return _plain_fields(decode_part(self._part, self._container))

    def _html(self) -> Html:
        part = self._part
        return escape([heading(part.fourcc, muted(_part_words(part))), _part_html(part, self._container)])

    def _text(self) -> str:
        try:
            fields = shorten(pprint.pformat(self.fields, width=110, sort_dicts=False, compact=True), 6000)
        except DxilError as error:
            fields = str(error)
        return f"{self._part.fourcc}: {_part_words(self._part)}\n{fields}"


def digest_badge(container: Container) -> Html:
    text, tone, meaning = DIGESTS[container.digest_state]
    return badge(text, tone, meaning)


def byte_map_html(container: Container) -> Html:
    parts = sorted(container.parts, key=lambda part: part.offset)
    shares = [Share("header", parts[0].offset if parts else len(container.data), 7, "magic, digest and part offsets")]
    shares += [
        Share(part.fourcc, part.size, _COLOURS.get(part.fourcc, 7), describe_part(part)) for part in parts[:_MOST_PARTS]
    ]
    if rest := parts[_MOST_PARTS:]:
        shares.append(Share(counted(len(rest), "more part"), sum(PART_HEADER_SIZE + part.size for part in rest), 7))
    return shares_html(shares, " B")


def parts_html(container: Container | None) -> Html:
    if container is None:
        return note("This shader was not read from a container, so it has no parts. to_bytes() assembles them.")
    header: dict[str, Plain] = {
        "version": version_text(container.version),
        "size": len(container.data),
        "digest": container.digest.hex(),
        "digest state": DIGESTS[container.digest_state][2],
    }
    title = [tag("b", code("DXBC")), " ", muted("the container's header"), " ", digest_badge(container)]
    parts = [
        fold([tag("b", code(part.fourcc)), " ", muted(_part_words(part))], _part_html(part, container))
        for part in container.parts[:_MOST_PARTS]
    ]
    return escape([byte_map_html(container), fold(title, _value_html(header)), parts])


def _part_words(part: Part) -> str:
    return f"{describe_part(part)}; {counted(part.size, 'byte')} at offset {part.offset:,}"


def _part_html(part: Part, container: Container) -> Html:
    try:
        decoded = decode_part(part, container)
    except DxilError as error:
        return escape([note(str(error), tone="bad"), _dump(part.data)])
    return _dump(part.data) if isinstance(decoded, RawPart) else _value_html(_plain_fields(decoded))


def _dump(data: bytes) -> Html:
    lines = []
    for start in range(0, min(len(data), _DUMPED_BYTES), 16):
        row = data[start : start + 16]
        letters = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        lines.append(f"{start:04x}  {row.hex(' '):47}  {letters}")
    if len(data) > _DUMPED_BYTES:
        lines.append(f"\u2026 {len(data) - _DUMPED_BYTES:,} more bytes")
    return tag("pre", "\n".join(lines))


def _plain_fields(decoded: object) -> "dict[str, Plain]":
    plain = _plain(decoded)
    return plain if isinstance(plain, dict) else {"value": plain}


def _plain(value: object) -> Plain:
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, enum.IntFlag):
        return " | ".join(bit_names(type(value), value)) or "none"
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _is_absent(value: Plain) -> bool:
    return value is None or value == [] or value == {} or value == ""


def _value_html(value: Plain, name: str = "") -> Html:
    if isinstance(value, dict):
        present = [(key, item) for key, item in value.items() if not _is_absent(item)]
        rows = [
            (tag("span", key.replace("_", " "), class_="dk-muted dk-key"), _value_html(item, key))
            for key, item in present
        ]
        return table((), rows, limit=2 * _MOST_ITEMS) if rows else muted("empty")
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return _records_html([item for item in value if isinstance(item, dict)])
    if isinstance(value, list):
        is_version = name.endswith(("version", "model"))
        return code(shorten(("." if is_version else ", ").join(map(str, value[:200])), 200))
    return escape(None) if value is None else code(shorten(str(value), 200))


def _records_html(records: "list[dict[str, Plain]]") -> Html:
    """Flat records make a table; nested ones fold, so that a library's hundreds of functions stay readable."""
    shown = records[:_MOST_ITEMS]
    rest = muted(f"\u2026 {len(records) - len(shown):,} more in .fields") if len(records) > len(shown) else None
    keys = list({key: None for record in shown for key, item in record.items() if not _is_absent(item)})
    values = [item for record in shown for item in record.values()]
    inner = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if any(isinstance(item, dict) for item in inner) or len(keys) > 12:
        titles = [record.get("unmangled_name") or record.get("name") for record in shown]
        folds = [
            fold([muted(number), " ", _value_html(title)], _value_html(record), is_open=len(records) <= 3)
            for number, (title, record) in enumerate(zip(titles, shown, strict=True))
        ]
        return escape([folds, rest])
    rows = [[_value_html(record.get(key), key) for key in keys] for record in shown]
    return escape([tag("div", table([key.replace("_", " ") for key in keys], rows), class_="dk-records"), rest])
