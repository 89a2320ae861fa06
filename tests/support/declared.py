"""Short ways to lay out source in tests."""

from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.hlsl.declarations import read_declarations
from tests.support import corpus


def layout(source, args=()):
    return declared_layouts(source, args)[-1]


def offsets(source, args=()):
    return {field.path: field.offset for each in declared_layouts(source, args) for field in flatten(each)}


def runs(each):
    """Every byte range that holds a value, by field."""
    return {field.path: (field.bits, [(run.offset, run.size) for run in field.runs()]) for field in flatten(each)}


def corpus_layouts():
    """Each buffer of the packing cases, with the arguments that it was compiled with."""
    for name in corpus.names("valid/cb_*") + corpus.names("reported/packoffset_overlap"):
        if corpus.path(name, ".hlsl").exists():
            source = corpus.hlsl(name)
            args = source.split("\n")[0].split()[2:]
            yield from ((each, args) for each in declared_layouts(source, args))


def declared_layouts(source, args=()):
    return read_declarations(source, args).constants
