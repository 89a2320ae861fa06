"""Resource names for a module that has lost its own."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping

from dxilkit.dxil.model_resources import NameOrigin, Resource
from dxilkit.ir.module import Module

_HEADING = "Resource Bindings:"
_CLASS_WORDS = ("cbuffer", "tbuffer", "sampler", "texture", "UAV")
# A long value fills its column and runs into the one before, so spaces between columns are optional.
_ID_AND_BINDING = re.compile(r"((?:CB|T|U|S)\d{1,10})\s{0,20}(?:cb|t|u|s)\d")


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
    """The id and name of each row of a listing's table of bindings."""
    for line in itertools.dropwhile(lambda line: line.strip() != _HEADING, comments):
        words = line.split(maxsplit=2)
        # A row without a name starts with its class, and then its format.
        if len(words) == 3 and words[1].startswith(_CLASS_WORDS):
            found = _ID_AND_BINDING.search(words[2])
            if found:
                yield found[1], words[0]
