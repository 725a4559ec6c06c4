"""What a CI system says of a job beside its log."""

from collections.abc import Iterable
from dataclasses import replace

from drci.diagnosis.engine import diagnose_log
from drci.logs.log import Log
from drci.model import Category, Diagnosis, Failure

# Actions says this of a job that was stopped for any reason.
CANCELLATION = "operation was canceled"


def diagnose_text(text: str) -> Diagnosis:
    """For a short message such as an annotation. What no rule explains gives no failure."""
    diagnosis = diagnose_log(Log.of_text(text), rules=())
    explained = (
        replace(failure, line=None, victim_lines=(), set_aside=())
        for failure in diagnosis.failures
        if failure.category is not Category.UNKNOWN and not failure.vague
    )
    return replace(diagnosis, failures=tuple(explained))


def annotated_failures(annotations: Iterable[str]) -> tuple[Failure, ...]:
    """Lost runners and time limits, which a log cannot tell."""
    text = "\n".join(each for each in annotations if CANCELLATION not in each)
    failures = diagnose_text(text).failures if text.strip() else ()
    return tuple(each for each in failures if each.category in (Category.INFRA, Category.TIMEOUT))


def is_cancellation(failure: Failure) -> bool:
    return CANCELLATION in failure.text
