"""A job's list of failures: placed in their steps, and no longer than the limit."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from drci.diagnosis.cause.causes import Cause
from drci.diagnosis.cause.stopping import causes_that_stopped_tests
from drci.diagnosis.describe.failure import describe, from_rule
from drci.diagnosis.describe.phrases import Phrase, say
from drci.diagnosis.marks import Trait
from drci.diagnosis.outline.job import Outline
from drci.diagnosis.outline.steps import Span, step_at, step_name
from drci.diagnosis.rulebook import rule_with
from drci.logs.log import Log
from drci.logs.redact import redact
from drci.model import Category, Failure

MAX_FAILURES = 500
MAX_STEP_CHARS = 200
# How pytest and unittest name a file of tests that they could not import.
NOT_IMPORTED = re.compile(r"\.py$|^unittest\.loader\._FailedTest\.")
BEFORE_THE_TESTS = (
    Category.MERGE_CONFLICT,
    Category.BUILD_ERROR,
    Category.DEPENDENCY,
    Category.INFRA,
    Category.HARDWARE,
)


def failures_of(causes: list[Cause], job: Outline, log: Log, lost: int) -> tuple[Failure, ...]:
    """`lost` counts failures that the scan had no room for."""
    tests_began = job.tests_began
    listed = causes[:MAX_FAILURES]
    stopping = {(c.hit, c.test) for c in causes_that_stopped_tests(listed, job.steps, log)}
    failures = (
        _placed(cause, job.steps, tests_began, (cause.hit, cause.test) in stopping, log)
        for cause in listed
    )
    return capped(failures, len(causes) - MAX_FAILURES + lost)


def capped(failures: Iterable[Failure], left_out: int = 0) -> tuple[Failure, ...]:
    """Each signature once, vague ones last, and a last failure that owns up to any left out."""
    distinct: dict[str, Failure] = {}
    for failure in failures:
        first = distinct.setdefault(failure.signature, failure)
        if first is not failure:
            distinct[failure.signature] = replace(
                first,
                files=tuple(dict.fromkeys((*first.files, *failure.files))),
                stopped_tests=first.stopped_tests or failure.stopped_tests,
            )
    kept = sorted(distinct.values(), key=lambda failure: failure.vague)
    left_out = max(left_out, 0) + len(kept[MAX_FAILURES:])
    if not left_out:
        return tuple(kept)
    title = say(Phrase.FAILURES_LEFT_OUT, count=left_out)
    rest = from_rule(rule_with(Trait.FOR_FAILURES_LEFT_OUT), title.en)
    return (*kept[:MAX_FAILURES], replace(rest, title=title, vague=True))


def in_place_of(old: Sequence[Failure], new: Sequence[Failure]) -> tuple[Failure, ...]:
    """`new`, whose last failure takes the blame if only one that was dropped had stopped tests."""
    if any(f.stopped_tests for f in old) and not any(f.stopped_tests for f in new):
        return (*new[:-1], *(replace(last, stopped_tests=True) for last in new[-1:]))
    return tuple(new)


def _placed(cause: Cause, steps: list[Span], tests_began: int, stopping: bool, log: Log) -> Failure:
    number = cause.hit.number
    step = step_at(number, steps)
    name = step_name(number, step, log)
    failure = describe(cause, step, log)
    at_import = bool(cause.test and NOT_IMPORTED.search(cause.test))
    too_early = failure.category in BEFORE_THE_TESTS and number < tests_began
    if part := log.part_of(number):
        name = part.name
        failure = replace(failure, line=number - part.first_line + 1, victim_lines=())
    name = name and redact(name)[:MAX_STEP_CHARS]
    return replace(failure, step=name, stopped_tests=at_import or too_early or stopping)
