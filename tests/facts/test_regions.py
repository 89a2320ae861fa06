"""Joins and control on random graphs, held to threads that really walk them."""

import random
from collections import defaultdict

import pytest

import dxilkit
from dxilkit.facts.dependences import Dependences
from dxilkit.facts.levels import Level
from dxilkit.facts.liveness import Liveness
from dxilkit.facts.uniformity import OwnControl, Uniformity
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.types import I32, StructType
from dxilkit.shader import content_of
from tests.support import corpus
from tests.support.snippets import call, code_of, module

THREADS = 6


def random_graph(rng):
    size = rng.randint(3, 9)
    graph = []
    for block in range(size - 1):
        onward = rng.randint(block + 1, min(block + 2, size - 1))
        other = rng.randint(1, size - 1) if rng.random() < 0.75 else onward
        graph.append(list(dict.fromkeys((onward, other))))
    return [*graph, []]


def function_of(graph, varying):
    """Each block has a phi that tells where the thread came from."""
    lines = [f"%id = {call('FlattenedThreadIdInGroup', I32)}", "%v = icmp eq i32 %id, 0", "%u = icmp eq i32 %n, 0"]
    lines.append("br label %b0")
    for block, targets in enumerate(graph):
        arms = [f"[ {source}, %b{source} ]" for source, ends in enumerate(graph) if block in ends]
        lines += [f"b{block}:", *([f"%from{block} = phi i32 {', '.join(arms)}"] if arms else [])]
        labels = ", ".join(f"label %b{target}" for target in targets)
        lines += [f"br i1 {'%v' if block in varying else '%u'}, {labels}"] if len(targets) == 2 else []
        lines += [f"br {labels}"] if len(targets) == 1 else []
    code = code_of(module(*lines, profile="cs_6_0"))
    return code, code.functions["main"]


def walk(rng, graph, flow, varying, uniform_choices):
    """Gives each visit as (block, round of each loop around it), with the block before."""
    visits, rounds, before, block = {}, {}, None, 0
    while len(visits) < 200:
        loops, loop = [], flow.innermost_loop[block + 1]
        if loop and loop.header == block + 1:
            rounds[loop] = rounds[loop] + 1 if before is not None and flow.is_back_edge(before + 1, block + 1) else 0
        while loop:
            loops.append(rounds[loop])
            loop = loop.parent
        visit = block, tuple(loops)
        visits[visit] = before
        if not graph[block]:
            return visits
        choice = rng.random() if block in varying else uniform_choices[visit]
        before, block = block, graph[block][int(choice * len(graph[block]))]
    return None


@pytest.mark.parametrize("seed", range(4))
def test_threads_never_disagree_on_what_is_called_uniform(seed):
    rng, claims, disagreements = random.Random(seed), 0, 0
    for _ in range(60):
        graph = random_graph(rng)
        varying = {block for block in range(len(graph)) if rng.random() < 0.3}
        code, function = function_of(graph, varying)
        flow = code.control_flow(function)
        if flow.irreducible_edges:
            continue
        for _ in range(10):
            choices = defaultdict(rng.random)
            threads = [walk(rng, graph, flow, varying, choices) for _ in range(THREADS)]
            for visit in set().union(*threads) if all(threads) else ():
                block = function.blocks[visit[0] + 1]
                if len({each[visit] for each in threads if visit in each}) > 1:
                    disagreements += 1
                    assert code.shared(Uniformity).of(block.instructions[0]) is Level.VARYING, (graph, varying, visit)
                if code.shared(OwnControl).of(block) < Level.VARYING:
                    claims += 1
                    assert all(visit in each for each in threads), (graph, varying, visit)
    assert claims > 100
    assert disagreements > 20


@pytest.mark.parametrize(
    ("graph", "varying", "phis", "blocks"),
    [
        # An early return leaves the join of the uniform branch around it alone.
        ([[1, 2], [4, 2], [3], [4], []], {1}, {4}, {2, 3}),
        # A divergent `if` inside a loop, before a uniform exit.
        ([[1], [2, 3], [3], [4, 1], []], {1}, {3}, {2}),
        # A uniform `break` under a divergent `if` makes the loop divergent, and its exits meet in a join.
        ([[1], [2, 3], [4, 3], [4, 1], []], {1}, {3, 4}, {1, 2, 3}),
    ],
)
def test_no_more_varies_than_must(graph, varying, phis, blocks):
    code, function = function_of(graph, varying)
    uniformity, numbered = code.shared(Uniformity), list(enumerate(function.blocks[1:]))
    firsts = [(number, block.instructions[0]) for number, block in numbered]
    assert {number for number, first in firsts if first.opcode == "phi" and uniformity.of(first) > Level.WAVE} == phis
    assert {number for number, block in numbered if uniformity.of(block) > Level.WAVE} == blocks


def test_in_irreducible_flow_any_branch_may_decide():
    code, function = function_of([[1, 2], [2, 3], [3, 1], []], {2})
    assert code.shared(Dependences).regions(function).is_tangled
    assert {code.shared(Uniformity).of(block.instructions[0]) for block in function.blocks[2:]} == {Level.VARYING}


@pytest.mark.parametrize("name", ["demo_raymarch_ps", "demo_bitonic_sort_cs", "demo_meshlet_cull_as"])
def test_live_values_agree_with_the_textbook_equations(name):
    code = content_of(dxilkit.load(corpus.path(f"valid/{name}"))).runtime_code
    [function] = code.module.definitions
    after = [set() for _ in function.instructions]

    def before(instruction):
        made = {instruction, *(each for each in code.uses.of(instruction) if each.opcode == "extractvalue")}
        made -= {instruction} if instruction.opcode == "extractvalue" else set()
        return (after[instruction.index] - made) | set(() if instruction.opcode == "phi" else instruction.operands)

    for _ in function.blocks * 2:
        for block in reversed(function.blocks):
            live = set()
            for target in block.successors:
                phis = [each for each in target.instructions if each.opcode == "phi"]
                live |= before(target.instructions[0]) | {phi.operands[phi.sources.index(block)] for phi in phis}
            for instruction in reversed(block.instructions):
                after[instruction.index] = live
                live = before(instruction)

    def words(values):
        kept = [each for each in values if isinstance(each, Instruction) and each.opcode != "alloca"]
        kept = [each for each in kept if not isinstance(each.type, StructType)]
        return len({(each.operands[0], each.indices) if each.opcode == "extractvalue" else each for each in kept})

    assert code.shared(Liveness).of(function) == list(map(words, after))
