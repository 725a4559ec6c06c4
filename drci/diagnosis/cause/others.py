"""The errors that could be one more failure. Only the base's log can tell which are harmless."""

import math
import re
from collections.abc import Iterator

from drci.diagnosis.cause.beside import is_a_reaction
from drci.diagnosis.cause.causes import Cause
from drci.diagnosis.cause.guess import reports_among
from drci.diagnosis.cause.progress import ends_well, names_an_exit, since_a_restart
from drci.diagnosis.cause.scales import Scales
from drci.diagnosis.marks import Mark, Trait
from drci.diagnosis.outline.results import NextResult
from drci.diagnosis.outline.steps import Span, commands_of
from drci.diagnosis.outline.tests import FailedTest
from drci.diagnosis.outline.tracebacks import ended_a_program, is_chained
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit, hit_at
from drci.diagnosis.scan.shapes import Shape, fits
from drci.logs.log import Log
from drci.model import Category

LINES_AROUND_A_GUESS = 200
LINES_OF_A_HOOK = 300
OUTCOME = re.compile(r"(?<!\S)(?:FAILED|ERROR)(?!\S)")


def other_errors(
    causes: list[Cause],
    step: Span,
    tests: list[FailedTest],
    recovered: list[FailedTest],
    scales: Scales,
) -> list[Hit]:
    """`step` holds the hits that belong to no test."""
    log = scales.log
    hits = [hit for each in commands_of(step) for hit in _of_command(each, causes, recovered, log)]
    hits += [hit for test in tests for hit in _of_test(test, log)]
    hits += [hit for test in tests for hit in _outcomes_without_a_report(test)]
    implied = set(_implied([*step.errors, *(hit for test in tests for hit in test.hits)], causes))
    hits = [hit for hit in hits if hit not in implied]
    hits += [hit for cause in causes for hit in _unknown_reports(cause, step, scales)]
    listed = {hit.number for cause in causes for hit in (cause.hit, *cause.alike)}
    listed |= {hit.number for hit in step.hits if hit.mark is Mark.COMPLAINTS_COUNTED}
    unlisted = {hit.number: hit for hit in reversed(hits) if hit.number not in listed}
    return [unlisted[number] for number in sorted(unlisted)]


def _of_command(
    command: Span, causes: list[Cause], recovered: list[FailedTest], log: Log
) -> Iterator[Hit]:
    has_a_cause = any(command.first <= cause.hit.number <= command.last for cause in causes)
    has_tests = any(hit.mark is Mark.SESSION_END for hit in command.hits)
    next_result = NextResult(log, command.last)
    for hit in _not_made_up_for(command, recovered):
        if is_a_reaction(hit) or not _says_what_failed(hit):
            # With no cause in its command, there is nothing that it could follow from.
            if not has_a_cause and hit.rule.role > Role.EXIT and ended_a_program(hit.line, log):
                yield hit
        elif not (has_tests and hit.rule.general and _was_logged_by_a_pass(hit, next_result, log)):
            yield hit


def _was_logged_by_a_pass(hit: Hit, next_result: NextResult, log: Log) -> bool:
    is_a_verdict = hit.rule.role is Role.HINT and fits(hit.message, Shape.NAMES_A_FILE)
    is_survived = not is_a_verdict and next_result.is_a_pass(hit.number)
    return is_survived and not ended_a_program(hit.line, log)


def _not_made_up_for(command: Span, recovered: list[FailedTest]) -> list[Hit]:
    """Not the errors before a restart that passed, nor those of a test run that passed."""
    summaries = [hit.number for hit in command.hits if hit.mark is Mark.REPORT_END]
    errors = since_a_restart(command).errors
    for test in (test for test in recovered if command.first <= test.first <= command.last):
        began = max((number for number in summaries if number < test.first), default=0)
        errors = [hit for hit in errors if not began < hit.number <= test.last]
    during = [hit for hit in errors if hit.number < max(summaries, default=0)]
    return errors[len(during) :] if during and ends_well(command, during[-1]) else errors


def _of_test(test: FailedTest, log: Log) -> Iterator[Hit]:
    """An exception that the test's own exception wraps may be the real one, whatever it says."""
    is_pytests = any(mark.mark is Mark.TEST_SECTION for mark in test.marks)
    for hit in filter(_says_what_failed, test.hits):
        is_captured = is_pytests and not hit.line.text.startswith("E ")
        is_wrapped = hit.rule.general and not is_captured and is_chained(hit.line, log)
        if (is_wrapped or not is_a_reaction(hit)) and not _only_restates(hit, test, log):
            yield hit


def _outcomes_without_a_report(test: FailedTest) -> list[Hit]:
    """A test can fail, and its teardown too. Without tracebacks, only two result lines tell."""
    if any(mark.mark is not Mark.TEST_RESULT for mark in test.marks):
        return []
    last = {found[0]: mark for mark in test.marks if (found := OUTCOME.search(mark.line.text))}
    return [hit_at(mark.line, Trait.FOR_ANY_ERROR) for mark in last.values() if len(last) > 1]


def _only_restates(hit: Hit, test: FailedTest, log: Log) -> bool:
    """pytest shows an assertion's values under its message, and cuts that short in its summary."""
    above = log.lines(hit.number - 1, hit.number - 1)
    shows_values = hit.message.startswith("assert ") and any(a.text[:2] == "E " for a in above)
    return shows_values or any(mark.number == hit.number for mark in test.marks)


def _says_what_failed(hit: Hit) -> bool:
    if hit.mark:
        return False
    if hit.rule.role <= Role.WRAPPER:
        is_of_a_file = not hit.rule.ends_job and fits(hit.message, Shape.NAMES_A_FILE)
        return hit.rule.category is Category.CRASH or (is_of_a_file and not names_an_exit(hit))
    is_a_count = hit.rule.role is Role.HINT and fits(hit.message, Shape.TALLY, Shape.BARE_STATUS)
    return not is_a_count or fits(hit.message, Shape.NAMES_A_FILE)


def _implied(hits: list[Hit], causes: list[Cause]) -> Iterator[Hit]:
    """How the other ranks, or the other parts of a build, came to an end is a race."""
    of_ranks = (h for h in hits if h.rule.role in (Role.VICTIM, Role.RELATIONAL) or h.line.labelled)
    faults = [hit.number for hit in hits if hit.rule.category is Category.CUDA_ERROR]
    first = min((*(hit.number for hit in of_ranks), *faults), default=math.inf)
    is_a_fault = any(cause.hit.rule.category is Category.CUDA_ERROR for cause in causes)
    has_complaints = any(cause.hit.rule.each for cause in causes)
    for hit in hits:
        if hit.has(Trait.ABORT) or hit.has(Trait.VAGUE):
            is_implied = names_an_exit(hit) or hit.number > first
        elif hit.rule.category is Category.BUILD_ERROR:
            is_implied = has_complaints and hit.rule.role is Role.HINT
        else:
            is_implied = is_a_fault and hit.rule.category is Category.CUDA_ERROR
        if is_implied:
            yield hit


def _unknown_reports(cause: Cause, step: Span, scales: Scales) -> Iterator[Hit]:
    """Where no rule knows a tool's complaints, any line of its output may be another."""
    hit = cause.hit
    if hit.has(Trait.HOOK):
        for line in scales.log.lines(hit.number + 1, hit.number + LINES_OF_A_HOOK):
            if fits(line.text, Shape.AFTER_A_HOOK):
                break
            if not fits(line.text, Shape.FRAMING, Shape.ABOUT_A_HOOK):
                yield hit_at(line, Trait.FOR_ANY_ERROR)
    elif not cause.test and not hit.rule.each and _is_a_verdict(hit):
        first = max(hit.number - LINES_AROUND_A_GUESS, step.first, step.script_ends + 1)
        lines = reports_among(first, min(hit.number + LINES_AROUND_A_GUESS, step.last), scales)
        yield from (hit_at(line, Trait.FOR_ANY_ERROR) for line in lines)


def _is_a_verdict(hit: Hit) -> bool:
    return hit.rule.role is Role.HINT or hit.has(Trait.LINT_VERDICT)
