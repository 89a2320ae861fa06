"""Short spellings that tables and views share."""

from dxilkit.spec.enums import ComponentType


def mask_letters(mask: int) -> str:
    return "".join(letter for bit, letter in enumerate("xyzw") if mask >> bit & 1)


def scalar_name(component_type: ComponentType, min_precision: bool) -> str | None:
    return None if component_type == ComponentType.Invalid else component_type.hlsl_name(min_precision)
