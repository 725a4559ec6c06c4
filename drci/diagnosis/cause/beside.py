"""What else failed, beside the cause that was chosen for each test and each command."""

import math
from collections.abc import Iterator
from dataclasses import replace

from drci.arrange import grouped
from drci.diagnosis.cause.causes import Cause
from drci.diagnosis.cause.guess import reports_among
from drci.diagnosis.cause.progress import ends_well
from drci.diagnosis.cause.ranks import Ranks
from drci.diagnosis.cause.scales import Scales
from drci.diagnosis.marks import Mark, Trait
from drci.diagnosis.normalise import essence
from drci.diagnosis.outline.frames import frames_of
from drci.diagnosis.outline.steps import Span, commands_of
from drci.diagnosis.outline.tests import FailedTest
from drci.diagnosis.outline.tracebacks import is_chained
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit, hit_at
from drci.diagnosis.scan.shapes import Shape, fits
from drci.diagnosis.signature import TOLD_BY_RULE
from drci.logs.log import Log
from drci.model import INFRASTRUCTURE, Category

LINES_BEFORE_A_GUESS = 200
LINES_AFTER_A_GUESS = 200
LINES_OF_A_HOOK = 300
# Any failure can bring these about, and whether it does is a matter of timing.
AFTERMATH = (*INFRASTRUCTURE, Category.EXIT_CODE_MISMATCH)
TOP_LEVEL = ("<module>", "_run_module_as_main")
CHECKS = (Category.LINT, Category.BUILD_ERROR)


def with_further_causes(causes: list[Cause], step: Span, scales: Scales) -> list[Cause]:
    """Adds the errors that are plainly failures of their own. `step` holds those of no test."""
    further: list[Cause] = []
    for command in commands_of(step) if causes else ():
        own = [cause for cause in causes if command.first <= cause.hit.number <= command.last]
        ranks = Ranks(command.hits, scales.log)
        hits = _complaints(command, own)
        if causes[0].hit.rule.role < Role.ROOT and causes[0].hit.rule.category not in AFTERMATH:
            hits += _uncaught(command, own[0] if own else causes[0], scales.log)
        further += [Cause(hit, hit.rule.role, ranks) for hit in sorted(hits, key=_number)]
    listed = [_with_alike(cause) for cause in causes]
    seen = {hit for cause in listed for hit in (cause.hit, *cause.alike)}
    for cause in further:
        if cause.hit not in seen:
            listed.append(_with_alike(cause))
            seen.update((cause.hit, *listed[-1].alike))
    return listed


def other_errors(
    causes: list[Cause],
    step: Span,
    tests: list[FailedTest],
    recovered: list[FailedTest],
    scales: Scales,
) -> list[Hit]:
    """All that could be one more failure. Only the base's log can tell what is harmless."""
    log = scales.log
    hits = [hit for command in commands_of(step) for hit in _standing(command, recovered)]
    hits += [hit for test in tests for hit in test.hits if not _only_restates(hit, test, log)]
    implied = set(_implied(hits, causes))
    hits = [hit for hit in hits if _may_be_a_failure(hit) and hit not in implied]
    hits += [hit for cause in causes for hit in _unknown_reports(cause, step, scales)]
    listed = {hit.number for cause in causes for hit in (cause.hit, *cause.alike)}
    unlisted = {hit.number: hit for hit in reversed(hits) if hit.number not in listed}
    return sorted(unlisted.values(), key=_number)


def each_kind_once(errors: list[Hit], log: Log) -> list[Cause]:
    return [
        Cause(first, first.rule.role, Ranks([first], log), alike=tuple(alike))
        for first, *alike in grouped(errors, _kind_of).values()
    ]


def _with_alike(cause: Cause) -> Cause:
    """Several ranks, or several scripts, may have one error in different places."""
    hit = cause.hit
    others = (other for other in cause.ranks.hits if other.rule is hit.rule and other is not hit)
    alike = () if hit.rule.each else (other for other in others if _kind_of(other) == _kind_of(hit))
    return replace(cause, alike=tuple(alike))


def _kind_of(hit: Hit) -> object:
    """The same for lines that will get one signature."""
    if hit.rule.each:
        return hit.number
    return hit.rule, "" if hit.rule.category in TOLD_BY_RULE else essence(hit.message)


def _number(hit: Hit) -> int:
    return hit.number


def _complaints(command: Span, own: list[Cause]) -> list[Hit]:
    """A compiler's or a linter's every complaint counts, and so does each hook that failed."""
    if not any(not cause.test and cause.hit.rule.category in CHECKS for cause in own):
        return []
    categories = {cause.hit.rule.category for cause in own}
    listed = [hit for hit in command.hits if hit.rule.each and hit.rule.category in categories]
    hooks = [hit for hit in command.hits if hit.has(Trait.HOOK)]
    explaining = [hit.number for hit in listed if hit.rule.role > Role.HINT]
    ends = [*(hook.number for hook in hooks[1:]), command.last + 1]
    unexplained = (
        hook
        for hook, end in zip(hooks, ends, strict=False)
        if not any(hook.number < number < end for number in explaining)
    )
    return [*listed, *unexplained]


def _uncaught(command: Span, first: Cause, log: Log) -> list[Hit]:
    """Exceptions that ended another rank or a later script, and are no reaction to the first."""
    if not (first.test or _ended_a_program(first.hit, log)):
        return []
    tallies = [hit.number for hit in command.hits if hit.mark is Mark.SESSION_END]
    after = max([first.hit.number, *(tallies if first.test else ())])
    let_down = {hit.line.rank for hit in command.hits if Role.VICTIM <= hit.rule.role < Role.ERROR}
    has_ended = {first.hit.line.rank, *let_down} - {None}
    return [
        hit
        for hit in command.errors
        if hit.rule.role >= Role.ERROR
        and _may_be_a_failure(hit)
        and not _is_a_launchers_word(hit)
        and (hit.line.rank is None) == (first.hit.line.rank is None or bool(first.test))
        and (hit.number > after if hit.line.rank is None else hit.line.rank not in has_ended)
        and (tallies or not first.test)
        and _kind_of(hit) != _kind_of(first.hit)
        and _ended_a_program(hit, log)
    ]


def _ended_a_program(hit: Hit, log: Log) -> bool:
    """torch labels only an uncaught exception with its rank. Any other has reached the module."""
    frames = list(frames_of(hit.line, log))
    at_the_top = frames and (hit.line.rank is not None or frames[-1].function.endswith(TOP_LEVEL))
    return bool(at_the_top) and not is_chained(hit.line, log)


def _standing(command: Span, recovered: list[FailedTest]) -> list[Hit]:
    """The errors that no later pass has made up for."""
    passes = [hit.number for hit in command.hits if hit.mark is Mark.RESTART_PASSED]
    passes += [test.last for test in recovered if command.first <= test.first <= command.last]
    errors = [hit for hit in command.errors if hit.number > max(passes, default=0)]
    summaries = [hit.number for hit in command.hits if hit.mark is Mark.REPORT_END]
    during = [hit for hit in errors if hit.number < max(summaries, default=0)]
    return errors[len(during) :] if during and ends_well(command, during[-1]) else errors


def _may_be_a_failure(hit: Hit) -> bool:
    rule = hit.rule
    if rule.role <= Role.WRAPPER:
        return rule.category is Category.CRASH
    follows = rule.role in (Role.VICTIM, Role.RELATIONAL) or rule.category in AFTERMATH
    return not (follows or (rule.general and fits(hit.message, Shape.AFTERMATH, Shape.TALLY)))


def _implied(hits: list[Hit], causes: list[Cause]) -> Iterator[Hit]:
    """How the other ranks, or the other parts of a build, came to an end is a race."""
    of_ranks = (h for h in hits if h.rule.role in (Role.VICTIM, Role.RELATIONAL) or h.line.labelled)
    on_a_gpu = (hit for hit in hits if hit.rule.category is Category.CUDA_ERROR)
    first = min((hit.number for hit in (*of_ranks, *on_a_gpu)), default=math.inf)
    has_complaints = any(cause.hit.rule.each for cause in causes)
    for hit in hits:
        if hit.has(Trait.ABORT) or hit.has(Trait.VAGUE):
            is_implied = _is_a_launchers_word(hit) or hit.number > first
        else:
            is_of_a_build = hit.rule.category is Category.BUILD_ERROR
            is_implied = has_complaints and is_of_a_build and hit.rule.role is Role.HINT
        if is_implied:
            yield hit


def _is_a_launchers_word(hit: Hit) -> bool:
    return "rank" in hit.groups or "code" in hit.groups


def _only_restates(hit: Hit, test: FailedTest, log: Log) -> bool:
    """pytest shows an assertion's values under its message, and cuts that short in its summary."""
    above = log.lines(hit.number - 1, hit.number - 1)
    shows_values = hit.message.startswith("assert ") and any(a.text[:2] == "E " for a in above)
    return shows_values or any(mark.number == hit.number for mark in test.marks)


def _unknown_reports(cause: Cause, step: Span, scales: Scales) -> Iterator[Hit]:
    """Where no rule knows a tool's complaints, any line of its output may be another."""
    hit = cause.hit
    if hit.has(Trait.HOOK):
        for line in scales.log.lines(hit.number + 1, hit.number + LINES_OF_A_HOOK):
            if fits(line.text, Shape.AFTER_A_HOOK):
                break
            if not fits(line.text, Shape.FRAMING):
                yield hit_at(line, Trait.FOR_ANY_ERROR)
    elif not cause.test and not hit.rule.each and _is_a_verdict(hit):
        first = max(hit.number - LINES_BEFORE_A_GUESS, step.first, step.script_ends + 1)
        lines = reports_among(first, min(hit.number + LINES_AFTER_A_GUESS, step.last), scales)
        yield from (hit_at(line, Trait.FOR_ANY_ERROR) for line in lines)


def _is_a_verdict(hit: Hit) -> bool:
    return hit.rule.role is Role.HINT or hit.has(Trait.LINT_VERDICT)
