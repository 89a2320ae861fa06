"""Runs the checks, and gives every rule an honest status."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dxilkit.assembly.printer import Printer
from dxilkit.container.file import Container
from dxilkit.dxil.code import Code
from dxilkit.errors import DxilError
from dxilkit.validation.catalogue import all_checks, all_rules
from dxilkit.validation.context import Context, Finding, locate
from dxilkit.validation.rule import Check, Needs, Rule

PASSED, FAILED, NOT_APPLICABLE, NOT_CHECKED = "passed", "failed", "not applicable", "not checked"
_EXPLAIN_A_MISSING_MODULE = ("Container.ContentInvalid", "Container.PartMissing")

# Not in the catalogue: it is about dxilkit and not about shaders.
CHECK_FAILED = Rule(
    "Dxilkit.CheckFailed",
    summary="Every check must run to its end.",
    why="A check that stopped has proved nothing, so the shader cannot be called valid.",
    fix="Mend any other finding first. If this one stays, it is a bug in dxilkit: please report it with the shader.",
)


@dataclass(frozen=True)
class Outcome:
    """A rule stays `failed` when a policy takes its findings out. `skipped` says why a rule was not checked."""

    findings: list[Finding]
    failed: set[Rule]
    exercised: set[Rule]
    skipped: dict[Rule, str]

    @cached_property
    def statuses(self) -> dict[Rule, tuple[str, str]]:
        """For each rule: its status, and why if it is "not checked"."""
        statuses = dict.fromkeys(all_rules().values(), (NOT_APPLICABLE, ""))
        statuses |= dict.fromkeys(self.exercised, (PASSED, ""))
        statuses |= {rule: (NOT_CHECKED, reason) for rule, reason in self.skipped.items()}
        return statuses | dict.fromkeys(self.failed, (FAILED, ""))

    @property
    def ok(self) -> bool:
        return all(finding.rule.severity != "error" for finding in self.findings)


def validate(
    container: Container | None,
    code: Code | DxilError | None,
    debug: Code | None = None,
    printer: Printer | None = None,
    *,
    is_reflection: bool = False,
) -> Outcome:
    """`code` is the error that kept the module from being read, or None if there is rightly no module.

    `printer` names the values in messages, where that is not the module's own. A module that `is_reflection` has
    had its code taken out, so it can only be checked for damage.
    """
    ctx = Context(container, code if isinstance(code, Code) else None, debug, printer)
    obstacles = _obstacles(code)
    if is_reflection:
        obstacles = dict.fromkeys((Needs.METADATA, Needs.CODE), "reflection data has no code") | obstacles
    exercised: set[Rule] = set()
    for check in all_checks():
        if code is None and check.needs > Needs.NOTHING:
            continue
        reason = obstacles.get(check.needs) or _run(check, ctx, exercised)
        if reason:
            ctx.unchecked.update(dict.fromkeys(check.rules, reason))
    is_explained = any(finding.rule.id in _EXPLAIN_A_MISSING_MODULE for finding in ctx.findings)
    if isinstance(code, DxilError) and not is_explained:
        ctx.findings.append(locate(all_rules()["Bitcode.Valid"], code.message, code.hint, code))
    findings = [_with_version_note(finding, ctx) for finding in dict.fromkeys(ctx.findings)]
    return _outcome(findings, exercised, ctx.unchecked)


def refuse(rule_id: str, error: DxilError) -> Outcome:
    """The outcome for input that could not be opened at all."""
    where = "" if error.offset is None or str(error.offset) in error.message else f" (at byte {error.offset})"
    finding = locate(all_rules()[rule_id], error.message + where, error.hint, error)
    return _outcome([finding], set(), dict.fromkeys(all_rules().values(), "the input could not be read"))


def _urgency(finding: Finding) -> tuple[bool, bool]:
    """Errors first. A profile that is not known, such as a newer one, leads them, since it may explain the rest."""
    return finding.rule.severity != "error", finding.rule.id != "Sm.Name"


def _obstacles(code: Code | DxilError | None) -> dict[Needs, str]:
    """Why the checks with each need cannot run."""
    if not isinstance(code, Code):
        first, reason = Needs.MODULE, "the module could not be read"
    else:
        module = code.module
        faults = module.damage()
        if module.modern_constructs:
            first, reason = Needs.WHOLE_MODULE, "this IR has not been lowered to DXIL"
        elif module.is_partial:
            first, reason = Needs.WHOLE_MODULE, "only part of the module could be read"
        elif any(fault.place.function is None for fault in faults):
            first, reason = Needs.WHOLE_MODULE, "the module's declarations or metadata are damaged"
        elif code.program.faults or code.program.stage is None:
            first, reason = Needs.METADATA, "the DXIL metadata is missing or malformed"
        elif faults:
            first, reason = Needs.CODE, "a function body is damaged"
        else:
            return {}
    return {needs: reason for needs in Needs if needs >= first}


def _run(check: Check, ctx: Context, exercised: set[Rule]) -> str:
    """Run one check on all its subjects. Gives the reason if it could not finish."""
    ctx.allowed_rules = check.rules
    try:
        if subjects := list(check.over(ctx)):
            for subject in subjects:
                check.run(ctx, subject)
            for rule in check.rules:
                if rule.applies is None or rule.applies(ctx):
                    exercised.add(rule)
    except Exception as error:  # Whatever went wrong must become a visible non-pass, and not hide other rules.
        return _note_failure(check, ctx, error)
    return ""


def _note_failure(check: Check, ctx: Context, error: Exception) -> str:
    if isinstance(error, DxilError):
        cause = error.message
        # Our own advice has no say in DXC's verdict.
        if all(rule.severity == "advice" for rule in check.rules):
            return cause
    else:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})"
    names = ", ".join(rule.id for rule in check.rules[:3])
    ctx.findings.append(Finding(CHECK_FAILED, f"the check for {names} stopped: {cause}", CHECK_FAILED.fix))
    return f"its check stopped: {cause}"


def _with_version_note(finding: Finding, ctx: Context) -> Finding:
    """Say so when the file is older than the rule that it breaks."""
    if finding.since is None or not ctx.has_code:
        return finding
    made_for = ctx.program.validator_version
    if made_for is None or made_for == (0, 0) or made_for >= finding.since:
        return finding
    note = "This file was made for validator {}.{}, and this check applies since {}.{}.".format(
        *made_for, *finding.since
    )
    if ctx.container is not None:
        state = ctx.container.digest_state
        note += " Its signature is intact, so it passed then." if state == "valid" else f" Its digest is {state}."
    return replace(finding, hint=f"{note} {finding.hint}")


def _outcome(findings: list[Finding], exercised: set[Rule], skipped: dict[Rule, str]) -> Outcome:
    return Outcome(sorted(findings, key=_urgency), {finding.rule for finding in findings}, exercised, skipped)
