"""A shader at a glance."""

from collections import Counter

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.instruction_kinds import KINDS, operation_counts
from dxilkit.dxil.model import Program
from dxilkit.dxil.properties import entry_properties
from dxilkit.errors import DxilError
from dxilkit.facts.costs import CAVEAT, Cost, Costs
from dxilkit.loading.content import Content
from dxilkit.spec.flags import ShaderFlag, bit_names
from dxilkit.views.html import Html, badge, code, escape, heading, muted, note, prose, sections, shorten, table, tag
from dxilkit.views.parts import byte_map_html, digest_badge, parts_html
from dxilkit.views.resources import resources_html
from dxilkit.views.shares import Share, shares_html
from dxilkit.views.signatures import has_signatures, signatures_html

_MOST_ROWS = 10
_COST_TITLES = [name.replace("_", " ") for name in Cost._fields]


def summary_line(content: Content) -> str:
    words = [content.name, _profile(content)]
    if content.has_code:
        program = content.runtime_code.program
        entries = demangle(program.entry.name) if program.entry else counted(len(program.entries), "entry point")
        words += [entries, counted(len(program.resources), "resource")] if program.stage else []
    return visible(", ".join(filter(None, words)))


def summary_html(content: Content) -> Html:
    container = content.container
    badges = [badge(_profile(content), "info"), digest_badge(container) if container else badge(content.form)]
    try:
        program = content.runtime_code.program
    except DxilError as error:
        explanation = note(prose(f"{error.message[:1].upper()}{error.message[1:]}. {error.hint}"))
        return escape([heading(content.name or "Container", badges), explanation, parts_html(container)])
    bodies = {
        "Entry" if program.entry else "Entries": _entries(program),
        "Flags": [tag("span", code(name), class_="dk-property") for name in bit_names(ShaderFlag, program.flags)],
        "Parts": byte_map_html(container) if container else None,
        "Resources": resources_html(content, _MOST_ROWS) if program.resources else None,
        "Signatures": signatures_html(program) if has_signatures(program) else None,
        "Code": _instruction_mix(content.runtime_code),
        "Costs": _costs(content.runtime_code),
    }
    title = heading(content.name or "Shader", badges, muted(_facts(content)))
    return escape([title, _damage(content), sections(bodies)])


def _profile(content: Content) -> str:
    stage, model = content.profile
    if stage and model:
        return "{}_{}_{}".format(stage, *model)
    if content.has_code:
        return "LLVM IR, not yet DXIL" if content.runtime_code.module.modern_constructs else "no profile"
    return "FXC bytecode" if content.container and content.container.is_fxc else "no code"


def _facts(content: Content) -> str:
    program = content.runtime_code.program
    facts = [
        counted(len(content.container.data), "byte") if content.container else None,
        "DXIL {}.{}".format(*program.dxil_version) if program.dxil_version else None,
        "validator {}.{}".format(*program.validator_version) if program.stage else None,
        "debug info" if "llvm.dbg.cu" in (content.debug_code or content.runtime_code).module.named_metadata else None,
    ]
    return " \u00b7 ".join(filter(None, facts))


def _damage(content: Content) -> list[Html]:
    module = content.runtime_code.module
    notes = [note(text, tone="warn") for text in content.side_damage]
    if faults := module.damage():
        extent = "Only part of it could be read." if module.is_partial else "The rest was read."
        said = f"{counted(len(faults), 'fault')} in the code, first: {shorten(faults[0].message, 300)}. {extent} "
        notes.append(note(prose(said), code("validate()"), " has the details.", tone="bad"))
    return notes


def _entries(program: Program) -> Html | None:
    if len(program.entries) > _MOST_ROWS:
        stages = Counter(entry.stage for entry in program.entries).most_common()
        counts = [tag("span", f"{number:,} {stage}", class_="dk-property") for stage, number in stages]
        return escape([counts, muted("The properties table has each one.")])
    rows = []
    for entry in program.entries:
        properties = entry_properties(entry)[0 if program.is_library else 1 :][:12]
        words = [tag("span", muted(name), " ", shorten(value, 80), class_="dk-property") for name, value in properties]
        rows.append([tag("b", code(shorten(demangle(entry.name), 60)), class_="dk-property"), words])
    return table((), rows) if len(rows) > 1 else escape(rows)


def _costs(shown: Code) -> Html | None:
    costs = shown.shared(Costs)
    if not costs.entries:
        return None
    if len(costs.entries) == 1:
        numbers = zip(_COST_TITLES[1:], costs.of_entry(costs.entries[0])[1:], strict=True)
        body = escape(tag("span", muted(title), " ", _count(number), class_="dk-property") for title, number in numbers)
    else:
        rows = [[code(shorten(demangle(each.name), 40)), *map(_count, costs.of_entry(each))] for each in costs.entries]
        body = table(("entry", *_COST_TITLES), rows, _MOST_ROWS, "the costs table")
    return escape([tag("div", body), muted(CAVEAT)])


def _count(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def _instruction_mix(shown: Code) -> Html | None:
    functions = shown.module.definitions
    mix: Counter[str] = Counter()
    for (_, kind), times in operation_counts(shown).items():
        mix[kind] += times
    if not mix:
        return None
    sizes = [
        counted(mix.total(), "instruction"),
        counted(sum(len(function.blocks) for function in functions), "block"),
        counted(sum(len(shown.control_flow(function).loops) for function in functions), "loop"),
        counted(len(functions), "function"),
    ]
    shares = [Share(kind, amount, KINDS.index(kind)) for kind, amount in mix.most_common()]
    return escape([tag("div", ", ".join(sizes)), shares_html(shares)])
