"""Running one instruction on chosen operands, and running a few lines of HLSL."""

from functools import cache

import numpy as np

import dxilkit
from dxilkit.dxil.overloads import expected_declaration
from dxilkit.ir import types
from dxilkit.spec.operations import operations_by_name
from tests.support import dxc, snippets

NAN, INF, ONES = float("nan"), float("inf"), 0xFFFFFFFF
TYPES = {str(each): each for each in (types.I1, types.I16, types.I32, types.I64, types.HALF, types.FLOAT, types.DOUBLE)}
_DTYPES = {"i1": "u1", "i8": "u1", "i16": "u2", "i32": "u4", "i64": "u8", "half": "f2", "float": "f4", "double": "f8"}
_STRUCTS = """
%dx.types.twoi32 = type { i32, i32 }
%dx.types.i32c = type { i32, i1 }
%dx.types.splitdouble = type { i32, i32 }
%dx.types.fouri32 = type { i32, i32, i32, i32 }
%dx.types.SamplePos = type { float, float }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.ResRet.f64 = type { double, double, double, double, i32 }
%dx.types.ResRet.v4f32 = type { <4 x float>, i32 }
"""
_UAV, _COUNTER = 1 << 12, 1 << 15


class Bound:
    """A resource as an operand. `detail` is a stride, a size, or by default the code of float4."""

    def __init__(self, kind, value, detail=0x409, writable=False, counter=False):
        self.kind, self.value, self.detail = kind, value, detail
        self.flags = _UAV * writable | _COUNTER * counter


def numbers(values, type_):
    """Negative integers wrap round."""
    dtype = np.dtype(_DTYPES[type_])
    if dtype.kind == "f":
        return np.array(values, dtype)
    return np.array([int(value) % (1 << 8 * dtype.itemsize) for value in values], dtype)


def column(name, type_, values):
    """A table, and the lines that give `%name` each thread's entry of it."""
    held = numbers(values, type_)
    stored = f"i{8 * held.itemsize}"
    table = f"[{len(held)} x {stored}]"
    entries = ", ".join(f"{stored} {bits}" for bits in held.view(f"i{held.itemsize}").tolist())
    return f"@{name} = internal constant {table} [{entries}]", [
        f"%{name}.at = getelementptr {table}, {table}* @{name}, i32 0, i32 %id",
        f"%{name}.bits = load {stored}, {stored}* %{name}.at",
        f"%{name} = {'trunc' if type_ == 'i1' else 'bitcast'} {stored} %{name}.bits to {type_}",
    ]


def run_lines(*lines, head="", bindings=None, wave_size=4, threads=1, **columns):
    """Each of `columns` is a type and a value for each thread. Up to 64 threads run, in one row."""
    count = max((len(values) for _, values in columns.values()), default=threads)
    tables, loads = zip(*(column(name, *each) for name, each in columns.items()), strict=True) if columns else ((), ())
    start = [
        f"%id = {snippets.call('FlattenedThreadIdInGroup', types.I32)}",
        f"%is_used = icmp ult i32 %id, {count}",
        "br i1 %is_used, label %used, label %unused",
        "unused:\nret void\nused:",
    ]
    body = [*start, *(line for each in loads for line in each), *lines]
    text = snippets.module(*body, profile="cs_6_9", head="\n".join([_STRUCTS, head, *tables]), flags=1 << 23)
    return dxilkit.parse(text.replace("!{i32 8, i32 8, i32 1}", "!{i32 64, i32 1, i32 1}")).run(
        bindings, groups=1, wave_size=wave_size
    )


def value_of(run, name="%r"):
    """For the threads that computed it."""
    found = run.value(name)
    return found[found.counts > 0]


def run_operation(name, overload="float", *, then=(), wave_size=4, threads=1, **operands):
    """`%r` is the result. An operand is a list by thread, a constant in IR's spelling, or `Bound` at its position."""
    operation = operations_by_name()[name]
    overloads = [TYPES[overload]] * len(operation.overloads)
    returns, parameters = expected_declaration(operation, overloads, False).type.removesuffix(")").split(" (")
    type_of = dict(zip(operation.positions, parameters.split(", "), strict=True))
    columns, bindings, lines = {}, {}, []
    for key, value in operands.items():
        if isinstance(value, Bound):
            index = len(bindings)
            bindings[f"heap[{index}]"] = value.value
            made = snippets.handle(key, value.kind, value.flags, value.detail)
            lines.append(made.replace("(i32 218, i32 0,", f"(i32 218, i32 {index},"))
        elif isinstance(value, list):
            columns[key] = type_of[key], value
    arguments = {key: f"%{key}" if isinstance(value, Bound | list) else value for key, value in operands.items()}
    lines.append(("" if returns == "void" else "%r = ") + snippets.call(name, *overloads, **arguments))
    if returns.startswith("%dx.types.") and not then:
        # A load fetches only what is used.
        then = [f"%whole = select i1 true, {returns} %r, {returns} %r"]
    return run_lines(*lines, *then, bindings=bindings, wave_size=wave_size, threads=threads, **columns)


def result(name, overload="float", **operands):
    """As lists, with integers unsigned."""
    found = value_of(run_operation(name, overload, **operands))
    return (found.view(f"u{found.itemsize}") if found.dtype.kind == "i" else found).tolist()


@cache
def compiled(hlsl, profile="cs_6_0", *arguments):
    """For a test marked `needs_dxc`."""
    return dxilkit.load(dxc.compile_hlsl(hlsl, "-T", profile, "-E", "main", *arguments))


def found(run):
    """Each finding's kind, count and thread."""
    return [tuple(row) for row in run.findings[["kind", "count", "thread"]].to_numpy().tolist()]
