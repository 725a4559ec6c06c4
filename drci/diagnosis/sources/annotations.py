"""What a CI system says of a job beside its log."""

from collections.abc import Iterable

from drci.diagnosis import diagnose_text
from drci.model import Category, Failure


def annotated_failures(annotations: Iterable[str]) -> tuple[Failure, ...]:
    """Lost runners and time limits, which a log cannot tell."""
    text = "\n".join(annotations)
    failures = diagnose_text(text).failures if text.strip() else ()
    return tuple(
        failure
        for failure in failures
        if failure.category in (Category.INFRA, Category.TIMEOUT) and not is_cancellation(failure)
    )


def is_cancellation(failure: Failure) -> bool:
    """Actions prints this for a job that was stopped for any reason."""
    return "operation was canceled" in failure.text
