"""Resource names for a module that has lost its own."""

import re
from collections.abc import Iterable, Iterator, Mapping

from dxilkit.dxil.model_resources import NameOrigin, Resource
from dxilkit.ir.module import Module

# The end of a row of the table: the id, the binding and the count. A long id runs into what precedes it.
_ROW_END = re.compile(r"((?:CB|T|U|S)\d{1,10}) {0,20}(cb|t|u|s)(\d{1,10})(?:,space(\d{1,10}))? {0,20}(?:\d+|unbounded)$")
_ROW_TAIL = 100
# Columns that are wider than a name's own, when the name is empty.
_NAME_WIDTH = 30


def join_names(
    resources: Iterable[Resource], reflected: Mapping[Resource, Resource], module: Module
) -> dict[Resource, tuple[str, NameOrigin]]:
    commented = dict(_commented_names(module.header_comments))
    names: dict[Resource, tuple[str, NameOrigin]] = {}
    for resource in resources:
        if resource in reflected and reflected[resource].name:
            names[resource] = (reflected[resource].name, "reflection")
        elif resource.short_id in commented:
            names[resource] = (commented[resource.short_id], "comments")
    return names


def _commented_names(comments: Iterable[str]) -> Iterator[tuple[str, str]]:
    return iter(())
