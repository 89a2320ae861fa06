"""Whether any step is quadratic: each runs on a generated shader, and on one ten times its size.

python -m benchmarks.scaling
"""

import gc
import time
from collections.abc import Callable

import dxilkit
from dxilkit.common.collector import collector_paused
from dxilkit.facts.liveness import Liveness
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.slices import Slices
from dxilkit.facts.uniformity import Uniformity
from dxilkit.ir.types import I32
from dxilkit.shader import content_of
from tests.support import cbuffers
from tests.support.snippets import call, module

_HEAD = """
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"
!dx.version = !{!0}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.entryPoints = !{!3}
!0 = !{i32 1, i32 3}
!1 = !{i32 1, i32 8}
!2 = !{!"lib", i32 6, i32 3}
!3 = !{null, !"", null, null, null}
"""
_LOOP = """
head{n}:
  %i{n} = phi i32 [ %x, %{before} ], [ %next{n}, %latch{n} ]
  %c{n} = icmp eq i32 %i{n}, {n}
  br i1 %c{n}, label %exit, label %latch{n}
latch{n}:
  %next{n} = add i32 %i{n}, 1
  %d{n} = icmp ult i32 %next{n}, %x
  br i1 %d{n}, label %head{n}, label %{after}
"""
_LARGE_ENOUGH_TO_TELL = 0.02


def many_blocks(count: int) -> str:
    """Loops one after another, each with an early exit."""
    loops = count // 2
    body = "".join(
        _LOOP.format(n=n, before=f"latch{n - 1}" if n else "entry", after=f"head{n + 1}" if n + 1 < loops else "exit")
        for n in range(loops)
    )
    return _function(f"br label %head0{body}exit:")


def nested_loops(count: int) -> str:
    heads = "".join(f"head{n}:\n  br label %head{n + 1}\n" for n in range(count))
    latches = "".join(f"latch{n + 1}:\n  br i1 %c, label %head{n}, label %latch{n}\n" for n in reversed(range(count)))
    start = "%y = add i32 %x, 1\n  %c = icmp eq i32 %y, 0\n  br label %head0"
    return _function(f"{start}\n{heads}head{count}:\n  br label %latch{count}\n{latches}latch0:")


def falling_through(count: int) -> str:
    """Each of a row of tests leads to its own place in one long chain of blocks."""
    test = "test{n}:\n  %c{n} = icmp eq i32 %y, {n}\n  br i1 %c{n}, label %step{n}, label %test{after}\n"
    tests = "".join(test.format(n=n, after=n + 1) for n in range(count))
    steps = "".join(f"step{n}:\n  br label %step{n + 1}\n" for n in range(count))
    start = "%y = add i32 %x, 1\n  br label %test0"
    return _function(f"{start}\n{tests}test{count}:\n  br label %step{count}\n{steps}step{count}:")


def many_cases(count: int) -> str:
    """One switch, whose cases meet in one phi."""
    cases = " ".join(f"i32 {n}, label %case{n}" for n in range(count))
    blocks = "".join(f"case{n}:\n  br label %exit\n" for n in range(count))
    values = "".join(f", [ {n}, %case{n} ]" for n in range(count))
    return _function(f"switch i32 %x, label %exit [ {cases} ]\n{blocks}exit:\n  %y = phi i32 [ 0, %entry ]{values}")


def _function(body: str) -> str:
    return f"{_HEAD}define void @f0(i32 %x) {{\nentry:\n  {body}\n  ret void\n}}\n"


def many_functions(count: int) -> str:
    """A chain of calls."""
    calls = [*(f"call void @f{n + 1}(i32 %y)" for n in range(count - 1)), ""]
    return _HEAD + "".join(
        f"define void @f{n}(i32 %x) {{\n  %y = add i32 %x, {n}\n  {call}\n  ret void\n}}\n"
        for n, call in enumerate(calls)
    )


def shader_steps(text: str) -> dict[str, Callable[[], object]]:
    container = dxilkit.parse(text).to_bytes()
    shader, other = dxilkit.load(container), dxilkit.parse(text.replace(", 1\n", ", 2\n"))
    code = content_of(dxilkit.load(container)).shown_code
    instructions = [each for function in code.module.definitions for each in function.instructions]
    return {
        "parse": lambda: dxilkit.parse(text),
        "disassemble": shader.disassemble,
        "validate": lambda: shader.validate()._repr_html_(),
        "tables": lambda: (shader.functions, shader.blocks, shader.edges, shader.instructions, shader.records),
        "uniformity": lambda: [code.shared(Uniformity).of(each) for each in instructions],
        "ranges": lambda: [code.shared(Ranges).bounds(each) for each in instructions],
        "liveness": lambda: [code.shared(Liveness).of(each) for each in code.module.definitions],
        "slices": lambda: (
            code.shared(Slices).backward(instructions[-2:]),
            code.shared(Slices).forward(instructions[:1]),
        ),
        "fact tables": lambda: (shader.values, shader.loops, shader.globals, shader.costs, shader.line_costs),
        "summary": shader._repr_html_,
        "graphs": lambda: (shader.cfg("f0")._repr_html_(), shader.call_graph()._repr_html_()),
        "explore": shader.explore,
        "diff": lambda: dxilkit.diff(shader, other)._repr_html_(),
        "assemble": other.to_bytes,
        "decompile": lambda: dxilkit.load(container).decompile().text,
    }


def hazard_steps(count: int) -> dict[str, Callable[[], object]]:
    """Of a compute shader that has every fault of the advice on values, `count` times."""
    lines = [
        f"%lane = {call('FlattenedThreadIdInGroup', I32)}",
        "%x0 = uitofp i32 %lane to float",
        "%ninth = getelementptr [64 x float], [64 x float] addrspace(3)* @tile, i32 0, i32 9",
        "br label %top0",
    ]
    for n in range(count):
        lines += [
            f"top{n}:",
            f"%index{n} = add i32 %lane, {n % 3}",
            f"%place{n} = getelementptr [64 x float], [64 x float] addrspace(3)* @tile, i32 0, i32 %index{n}",
            f"store float %x{n}, float addrspace(3)* %place{n}",
            f"%test{n} = fcmp olt float %x{n}, 1.0",
            f"br i1 %test{n}, label %then{n}, label %join{n}",
            f"then{n}:",
            f"%first{n} = load float, float addrspace(3)* %ninth",
            call("Barrier", barrierMode=9),
            f"%heap{n} = " + call("CreateHandleFromHeap", index=f"%index{n}", samplerHeap=0, nonUniformIndex=0),
            f"%slope{n} = {call('DerivFineX', value=f'%first{n}')}",
            f"br label %join{n}",
            f"join{n}:",
            f"%maybe{n} = phi float [ undef, %top{n} ], [ %slope{n}, %then{n} ]",
            f"%sine{n} = {call('Sin', value=f'%maybe{n}')}",
            f"%x{n + 1} = {call('Sqrt', value=f'%sine{n}')}",
            f"br label %top{n + 1}",
        ]
    text = module(*lines, f"top{count}:", profile="cs_6_6", head="@tile = addrspace(3) global [64 x float] undef")
    shader = dxilkit.parse(text)
    return {"validate": shader.validate, "fact tables": lambda: (shader.values, shader.costs)}


def cbuffer_steps(count: int) -> dict[str, Callable[[], object]]:
    members = "".join(f"float{('', 2, 3)[n % 3]} m{n};\n" for n in range(count))
    source = f"cbuffer Big {{\n{members}}};"
    view = dxilkit.layout(source).cbuffer("Big")
    return {
        "layout": lambda: dxilkit.layout(source).cbuffer_fields,
        "picture": view._repr_html_,
        "to_cpp": view.to_cpp,
        "to_dtype": view.to_dtype,
        "repack": lambda: view.repack()._repr_html_(),
    }


def read_steps(count: int) -> dict[str, Callable[[], object]]:
    """Of a shader that reads every row of its cbuffer."""
    members = "; ".join(f"float4 m{n}" for n in range(count))
    shader = cbuffers.shader(members, *(cbuffers.load(n, name=f"row{n}") for n in range(count)))
    return {
        "disassemble": shader.disassemble,
        "validate": shader.validate,
        "tables": lambda: (shader.cbuffer_fields, shader.cbuffer_reads),
        "picture": lambda: shader.cbuffer()._repr_html_(),
    }


@collector_paused()
def timed(steps: dict[str, Callable[[], object]]) -> dict[str, float]:
    """A full collection would be charged to whichever step it fell in."""
    gc.collect()
    times = {}
    for name, step in steps.items():
        start = time.perf_counter()
        step()
        times[name] = time.perf_counter() - start
    return times


def main() -> None:
    subjects: dict[str, tuple[Callable[[int], dict[str, Callable[[], object]]], int]] = {
        "blocks": (lambda count: shader_steps(many_blocks(count)), 3000),
        "nested loops": (lambda count: shader_steps(nested_loops(count)), 1000),
        "tests that fall through": (lambda count: shader_steps(falling_through(count)), 500),
        "cases": (lambda count: shader_steps(many_cases(count)), 1000),
        "functions": (lambda count: shader_steps(many_functions(count)), 300),
        "hazards": (hazard_steps, 300),
        # Ten times this many fill the 65,536 bytes that a cbuffer can have.
        "cbuffer members": (cbuffer_steps, 600),
        "rows read": (read_steps, 409),
    }
    for subject, (steps, count) in subjects.items():
        timed(steps(10))
        small, large = timed(steps(count)), timed(steps(10 * count))
        print(f"{count:,} and {10 * count:,} {subject} (linear is 10 times, quadratic 100)")
        for name in small:
            growth = f"{large[name] / small[name]:5.1f} times" if large[name] > _LARGE_ENOUGH_TO_TELL else ""
            print(f"  {name:12}{small[name]:8.3f} s{large[name]:8.3f} s  {growth}", flush=True)


if __name__ == "__main__":
    main()
