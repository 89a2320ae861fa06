"""Random compute shaders on integers, so that any two right translations of one give the very same bits."""

import random

from dxilkit.ir import types
from tests.support.snippets import call, handle, module

THREADS = 64
_SCALARS = ("a", "b", "s", "t", "v.x", "v.z", "w.y", "id.x")


def random_hlsl(seed):
    """Nested loops, switches and early exits, with vectors, both signs, memory and wave operations."""
    return _Hlsl(random.Random(seed)).program()


class _Hlsl:
    def __init__(self, chance):
        self._chance = chance
        self._count = 0

    def program(self):
        state = "inout uint a, inout uint b, inout int s, inout int t, inout uint3 v, inout int3 w"
        return f"""
RWStructuredBuffer<uint4> results : register(u0);
StructuredBuffer<uint4> given : register(t0);
groupshared uint2 shelf[{THREADS}];
static uint table[6];
void helper(uint3 id, {state}) {{ {self._block(2, False, False)} }}
[numthreads({THREADS}, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {{
    uint a = given[id.x].x, b = id.x * 2654435761u;
    int s = int(b) >> 27, t = int(given[id.x].y) - 9;
    uint3 v = given[id.x].yzw + b;
    int3 w = int3(s, t, 3) * 5;
    shelf[id.x] = v.xy;
    {self._block(3, False, True)}
    {self._block(3, False, True)}
    results[id.x * 3] = uint4(a, b, s, t);
    results[id.x * 3 + 1] = uint4(v ^ w, shelf[id.x].x + table[a % 6]);
}}"""

    def _scalar(self, depth=2):
        pick = self._chance.choice
        if not depth:
            return pick((*_SCALARS, *_SCALARS, "3", "7u", "shelf[id.x].y", "table[b % 6]", "v[a % 3]"))
        left, right = self._scalar(depth - 1), self._scalar(self._chance.randrange(depth))
        return pick(
            (
                f"int(uint({left}) {pick('+-*')} {right})",
                f"(uint({left}) {pick('+-*&|^')} {right})",
                f"({pick(('int', 'uint'))}({left}) >> ({right} & 7))",
                f"(int({left}) {pick('/%')} {pick((3, 5, 16))})",
                f"({left} {pick('/%')} (uint({right}) | 1))",
                f"{pick(('min', 'max'))}(int({left}), int({right}))",
                f"({self._test(depth - 1)} ? {left} : {right})",
                f"uint(float(int({left}) % 64) * 0.5 + 40.0)",
            )
        )

    def _vector(self, depth=2):
        pick = self._chance.choice
        if not depth:
            return pick(("v", "w", "v.zxy", "w.yyx", f"uint3(v.xy, {self._scalar(1)})", "uint3(a, b, 5)"))
        left, right = self._vector(depth - 1), self._vector(self._chance.randrange(depth))
        return pick(
            (
                f"(uint3({left}) {pick('+-*&|^')} {pick((right, self._scalar(1)))})",
                f"{pick(('min', 'max'))}(int3({left}), int3({right}))",
                f"({left} >> 2)",
                f"select({left} < {right}, {left}, uint3({right}) + 1)",
            )
        )

    def _test(self, depth=1):
        pick = self._chance.choice
        if depth and self._chance.random() < 0.4:
            return f"({self._test(depth - 1)} {pick(('&&', '||'))} {self._test(depth - 1)})"
        left = self._scalar(depth)
        return pick((f"({left} & {pick((1, 2, 6))}) != 0", f"{left} {pick(('<', '>=', '>'))} {self._scalar(0)}"))

    def _block(self, depth, is_in_loop, is_main):
        return "\n".join(self._statement(depth, is_in_loop, is_main) for _ in range(self._chance.randint(2, 4)))

    def _statement(self, depth, is_in_loop, is_main):
        pick = self._chance.choice
        if not depth or self._chance.random() < 0.45:
            leaving = ["break;", "continue;"] * 2 * is_in_loop + ["return;"] * (not is_main)
            return pick(
                (
                    *[f"{pick('abst')} = {self._scalar()};"] * 3,
                    *[f"{pick('vw')} = {self._vector()};"] * 2,
                    f"v.{pick(('xy', 'zx'))} = {self._vector(1)}.yz;",
                    "{ uint held = a; a = b; b = held; }",
                    f"shelf[id.x].{pick('xy')} = {self._scalar(1)};",
                    f"table[{self._scalar(0)} % 6u] = {self._scalar(1)};",
                    f"InterlockedAdd(results[id.x * 3 + 2].{pick('xy')}, {self._scalar(1)}, b);",
                    "helper(id, a, b, s, t, v, w);" if is_main else "++a;",
                    "a += WaveActiveSum(b);" if is_main and depth == 3 else "b ^= a;",
                    *(f"if ({self._test()}) {{ {pick('ab')} += 1; {each} }}" for each in leaving),
                )
            )
        self._count += 1
        counter, inner = f"i{self._count}", self._block(depth - 1, is_in_loop, is_main)
        match pick(("if", "else", "for", "for", "do", "switch")):
            case "if":
                return f"if ({self._test()}) {{ {inner} }}"
            case "else":
                return f"if ({self._test()}) {{ {inner} }} else {{ {self._block(depth - 1, is_in_loop, is_main)} }}"
            case "switch":
                labels = self._chance.sample(["case 0", "case 1", "case 3", "case 4", "default"], 4)
                cases = (
                    f"{each}: {self._statement(depth - 1, is_in_loop, is_main)} {pick(('', 'break;', 'break;'))}"
                    for each in labels
                )
                return f"switch ({self._scalar(1)} % 5u) {{ {' '.join(cases)} }}"
            case "for":
                head = f"int {counter} = {pick('01')}, end{counter} = {self._scalar(0)} & 3; "
                head += f"{counter} < end{counter}; ++{counter}"
                return f"[loop] for ({head}) {{ a += {counter}; {self._block(depth - 1, True, is_main)} }}"
        body = self._block(depth - 1, True, is_main)
        return f"{{ uint {counter} = 0; [loop] do {{ {body} }} while (++{counter} < 3 && {self._test(0)}); }}"


def random_graph(seed, size=14):
    """IR with any reducible control flow at all. Each block passes three values on through phis, shuffled."""
    chance = random.Random(seed)
    targets = [
        [block + 1, *chance.choices(range(block + 1, size + 1), k=chance.choice((0, 1, 1, 3)))] for block in range(size)
    ]
    dominators = [{0}]
    for block in range(1, size):
        chance.shuffle(targets[block])
        dominators.append(
            {block} | set.intersection(*(dominators[each] for each in range(block) if block in targets[each]))
        )
    loops_back = {
        block: chance.choice(sorted(dominators[block] - {0})) for block in range(1, size) if chance.random() < 0.3
    }
    for block, header in loops_back.items():
        targets[block] = [header, block + 1]
    leaving = [["%id", "%seed", "7", "0"]]
    leaving += [
        [*chance.sample([f"%{name}{block}" for name in "abcxy"], 3), f"%spent{block}"] for block in range(1, size)
    ]

    def phis(block):
        sources = [each for each in range(size) for target in targets[each] if target == block]
        for position, name in enumerate(("a", "b", "c", "fuel")):
            yield f"%{name}{block} = phi i32 " + ", ".join(
                f"[ {leaving[each][position]}, %block{each} ]" for each in sources
            )

    def branch(block, value):
        first, *others = (f"label %block{each}" for each in targets[block])
        if block in loops_back:
            return f"%test{block} = icmp ult i32 %spent{block}, %limit\nbr i1 %test{block}, {first}, {others[0]}"
        if len(others) == 1:
            return f"%test{block} = icmp slt i32 {value}, %seed\nbr i1 %test{block}, {first}, {others[0]}"
        cases = " ".join(f"i32 {number}, {each}" for number, each in enumerate(others))
        return (
            f"%low{block} = and i32 {value}, 3\nswitch i32 %low{block}, {first} [ {cases} ]"
            if others
            else f"br {first}"
        )

    body = [
        "br label %block0\nblock0:",
        handle("out", "RawBuffer", flags=1 << 12, detail=0),
        f"%id = {call('FlattenedThreadIdInGroup', types.I32)}",
        "%seed = mul i32 %id, -1640531535\n%limit = and i32 %id, 31\n%at = shl i32 %id, 4",
        branch(0, "%id"),
    ]
    for block in range(1, size):
        body += [f"block{block}:", *phis(block), f"%spent{block} = add i32 %fuel{block}, 1"]
        body += [f"%x{block} = mul i32 %a{block}, {chance.randrange(3, 1 << 30, 2)}"]
        body += [f"%y{block} = {chance.choice(('add', 'xor', 'sub'))} i32 %b{block}, %{chance.choice('cx')}{block}"]
        body += [branch(block, f"%{chance.choice('axy')}{block}")]
    values = {f"value{position}": f"%{name}{size}" for position, name in enumerate(("a", "b", "c", "fuel"))}
    store = call("RawBufferStore", types.I32, uav="%out", index="%at", mask=15, alignment=4, **values)
    return module(*body, f"block{size}:", *phis(size), store, profile="cs_6_6", flags=1 << 30 | 1 << 4)
