"""How often dxilkit gives the verdict of the real DXC 1.6 library, on seeded mutants of the corpus listings.

python -m benchmarks.agreement [COUNT] [--seed N] [--keep FOLDER]

DXILKIT_TEST_DXC_LIBRARY names the library. Both sides get the same text: DXC assembles and then validates it.
"""

import argparse
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import dxilkit
from tests.support import corpus, dxc

_LONGEST_LISTING = 30_000
_COMMENT = re.compile(r'^((?:[^;"]|"[^"]*")*);.*')
_OPERAND = re.compile(r"\b(i1|i8|i16|i32|i64|half|float|double|dx\.types\.[\w.]+) (%?[-+\w.]+)(?=[,)]|$)")
_VERSION_LISTS = re.compile(r"^!dx\.(?:version|valver|shaderModel) = !\{(!\d+)\}", re.MULTILINE)
_NUMBERS = (0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 33, 100, -1, -9)
_FLOATS = ("0.000000e+00", "1.600000e+01", "0x7FF0000000000000")
_OPCODE_FAMILIES = (
    ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "and"),
    ("fadd", "fsub", "fmul", "fdiv", "frem"),
    ("zext", "sext", "trunc", "bitcast", "uitofp", "fptoui", "fpext", "fptrunc"),
)
_INSERTIONS = (
    "%new = udiv i32 1, 0",
    "%new = add i32 undef, 1",
    "%new = add i8 1, 2",
    "%new = add i64 1, 2",
    "%new = add i16 1, 2",
    "%new = fdiv double 1.0, 3.0",
    "%new = sitofp i32 1 to double",
    "%new = alloca [2 x [2 x float]]",
    "%new = alloca <2 x float>",
    "%new = alloca float*",
    "%new = bitcast i16 1 to half",
    "%new = extractelement <2 x i32> zeroinitializer, i32 0",
    "fence seq_cst",
)

_Lines = list[str]


class Mutant(NamedTuple):
    origin: str
    change: str
    text: str


def _code_lines(lines: _Lines, pattern: str = "") -> list[int]:
    return [at for at, line in enumerate(lines) if line.startswith("  ") and re.search(pattern, line)]


def _replaced(line: str, found: re.Match[str], group: int, text: object) -> str:
    return f"{line[: found.start(group)]}{text}{line[found.end(group) :]}"


def _near(chance: random.Random, number: str) -> int:
    return int(number) + chance.choice((-1, 1)) if chance.random() < 0.4 else chance.choice(_NUMBERS)


def change_operand(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    """Each mutation gives lines by number, with their new text; one of them is then picked."""
    for at in _code_lines(lines):
        if operands := list(_OPERAND.finditer(lines[at])):
            found = chance.choice(operands)
            type_, old = found.groups()
            earlier = re.findall(rf"(%[\w.]+) = (?:call|f?add|f?mul) (?:\w+ )?%?{type_} ", "\n".join(lines[:at]))
            choices = ["undef", *earlier[-3:]]
            if re.fullmatch(r"i\d\d?", type_):
                choices += [str(_near(chance, old if old.isdigit() else "0")) for _ in range(4)]
            elif type_ in ("float", "double"):
                choices += _FLOATS
            yield at, _replaced(lines[at], found, 2, chance.choice(choices))


def change_opcode(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    for at in _code_lines(lines):
        if found := re.search(r"@dx\.op\.[\w.]+\(i32 (\d+)", lines[at]):
            yield at, _replaced(lines[at], found, 1, int(found[1]) + chance.choice((-2, -1, 1, 2)))
        elif found := re.search(r"= ((\w+)(?: nuw| nsw| exact)*)", lines[at]):
            families = [family for family in _OPCODE_FAMILIES if found[2] in family]
            yield from ((at, _replaced(lines[at], found, 1, chance.choice(family))) for family in families)


def drop_or_repeat(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    for at in _code_lines(lines, "^  (call|store) "):
        yield at, chance.choice(("", "", f"{lines[at]}\n{lines[at]}"))


def insert_instruction(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    for at in _code_lines(lines, "^  (ret|br) "):
        yield at, f"  {chance.choice(_INSERTIONS)}\n{lines[at]}"


def redirect_branch(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    labels = re.findall(r"label (%[\w.]+)", "\n".join(lines))
    for at in _code_lines(lines, "label %"):
        found = chance.choice(list(re.finditer(r"label (%[\w.]+)", lines[at])))
        yield at, _replaced(lines[at], found, 1, chance.choice(labels))


def _node_lines(lines: _Lines) -> list[int]:
    """Not the versions, since the two validators know different ones."""
    versions = _VERSION_LISTS.findall("\n".join(lines))
    return [at for at, line in enumerate(lines) if re.match(r"!\d", line) and line.split()[0] not in versions]


def change_metadata_number(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    for at in _node_lines(lines):
        for found in re.finditer(r"\bi(?:8|32|64) (-?\d+)", lines[at]):
            yield at, _replaced(lines[at], found, 1, _near(chance, found[1]))


def change_metadata_link(chance: random.Random, lines: _Lines) -> Iterator[tuple[int, str]]:
    nodes = _node_lines(lines)
    for at in nodes:
        for found in re.finditer(r"[{ ](!\d+|null)(?=[,}])", lines[at]):
            yield at, _replaced(lines[at], found, 1, chance.choice(("null", lines[chance.choice(nodes)].split()[0])))


_WEIGHTS: dict[Callable[[random.Random, _Lines], Iterator[tuple[int, str]]], int] = {
    change_operand: 6,
    change_opcode: 2,
    drop_or_repeat: 1,
    insert_instruction: 1,
    redirect_branch: 1,
    change_metadata_number: 6,
    change_metadata_link: 1,
}


def dxc_refusal(text: str) -> str:
    try:
        return str(dxc.validate(dxc.assemble(text)))
    except dxc.RefusedError as error:
        return str(error) or "refused"


def our_errors(text: str) -> list[str]:
    findings = dxilkit.validate(text.encode()).findings
    return sorted(set(findings["rule"][findings["severity"] == "error"]))


@cache
def starting_lines(name: str) -> tuple[str, ...]:
    """The listing, marked as made for validator 1.6. Empty unless both sides then accept it."""
    text = corpus.listing(name) if corpus.path(name, ".ll").exists() else ""
    if not 0 < len(text) <= _LONGEST_LISTING or not re.search(r'!\{!"\w+", i32 6, i32 [0-6]\}', text):
        return ()
    text = re.sub(r"!dx\.valver = .*", "!dx.valver = !{!99999}", text) + "\n!99999 = !{i32 1, i32 6}\n"
    try:
        if dxc_refusal(text) or our_errors(text):
            return ()
    except dxc.CrashedError:
        return ()
    return tuple(_COMMENT.sub(r"\1", line).rstrip() for line in text.splitlines())


def mutants(seed: int) -> Iterator[Mutant]:
    chance = random.Random(seed)
    # The many cb_* shaders differ in little but their cbuffers.
    names = [name for name in (*corpus.names("valid/*"), *corpus.names("rules/*-ok")) if "/cb_" not in name]
    while True:
        name = chance.choice(names)
        lines = list(starting_lines(name))
        (mutate,) = chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        if changes := [(at, new) for at, new in mutate(chance, lines) if new != lines[at]]:
            at, new = chance.choice(changes)
            change = f"{lines[at].strip()}  ->  {' '.join(new.split())}"
            yield Mutant(name, change, "\n".join([*lines[:at], new, *lines[at + 1 :], ""]))


def judge(text: str) -> tuple[str, str]:
    """The outcome, and for a disagreement its group: our rules, or DXC's first message since it gives no id."""
    errors = our_errors(text)
    if "Dxilkit.CheckFailed" in errors:
        return "a check of dxilkit stopped", ", ".join(errors)
    try:
        refusal = dxc_refusal(text)
    except dxc.CrashedError:
        return f"DXC crashed, dxilkit {'refuses' if errors else 'accepts'}", "" if errors else "no verdict"
    if bool(refusal) == bool(errors):
        return f"both {'refuse' if errors else 'accept'}", ""
    if errors:
        return "only dxilkit refuses", ", ".join(errors)
    return "only DXC refuses", re.sub(r"\d+", "N", refusal.splitlines()[0].rpartition("error: ")[2])[:100]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("count", nargs="?", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for the mutants without agreement")
    options = parser.parse_args()
    if not dxc.LIBRARY:
        sys.exit("DXILKIT_TEST_DXC_LIBRARY is not set.")
    if options.keep:
        options.keep.mkdir(parents=True)
    outcomes: Counter[str] = Counter()
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    origins = set()
    for number, mutant in zip(range(options.count), mutants(options.seed), strict=False):
        outcome, group = judge(mutant.text)
        outcomes[outcome] += 1
        origins.add(mutant.origin)
        if group:
            groups[outcome, group].append(f"#{number} {mutant.origin}: {mutant.change}")
        if group and options.keep:
            (options.keep / f"{number}.ll").write_text(mutant.text, encoding="utf-8")
    for (outcome, group), examples in sorted(groups.items()):
        print(f"{outcome}: {group} ({len(examples)})", *examples[:3], sep="\n    ")
    print(*(f"{count:6,}  {outcome}" for outcome, count in outcomes.most_common()), sep="\n")
    agreed = outcomes["both accept"] + outcomes["both refuse"]
    judged = sum(count for outcome, count in outcomes.items() if not outcome.startswith("DXC crashed"))
    print(f"same verdict on {agreed:,} of the {judged:,} mutants that DXC survived, from {len(origins)} shaders")


if __name__ == "__main__":
    main()
