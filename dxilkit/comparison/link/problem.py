"""What a link can find wrong."""

from typing import NamedTuple

_RULES_BY_AREA = {
    "stages": ("StageOrder", "StageAgreement", "GeometryInput"),
    "signatures": ("MissingInput", "InputType", "InputPlace", "NeverWritten", "NoPosition", "RasterizedStream"),
    "cbuffers": ("SharedCBuffer",),
    "bindings": ("SharedDescriptor", "Unbound"),
    "root signature": (
        "RootInvalid", "RootSize", "RootFlags", "RootsDiffer", "RootsOverlap", "NotSupplied", "RootConstants",
    ),
    "subobjects": ("Unresolved", "DuplicateExport", "Association", "HitGroup", "Config"),
    "ray tracing": ("PayloadSize", "AttributeSize", "Recursion"),
    "work graph": ("NodeTarget", "NodeRecord", "NodeArray", "GraphDepth"),
}  # fmt: skip
AREA_OF_RULE = {f"Link.{name}": area for area, names in _RULES_BY_AREA.items() for name in names}


class Problem(NamedTuple):
    severity: str
    area: str
    stages: str
    subject: str
    message: str
    hint: str
    rule: str


def error(rule: str, stages: str, subject: str, message: str, hint: str) -> Problem:
    return Problem("error", AREA_OF_RULE[rule], stages, subject, message, hint, rule)


def advice(rule: str, stages: str, subject: str, message: str, hint: str) -> Problem:
    return Problem("advice", AREA_OF_RULE[rule], stages, subject, message, hint, rule)
