"""A whole log's outline: its steps, and what the CI system says of the job."""

from dataclasses import dataclass

from drci.diagnosis.marks import TEST_NAMES, Mark
from drci.diagnosis.outline.steps import Span, steps_of, without_scripts
from drci.diagnosis.outline.tracebacks import with_tracebacks
from drci.diagnosis.scan.hits import Hit
from drci.logs.log import Log


@dataclass(frozen=True)
class Outline:
    whole: Span
    steps: list[Span]
    failed: bool
    passed: bool
    """A log with no last word from its CI system has neither passed nor failed."""

    @property
    def tests_began(self) -> int:
        """The first line of a test runner, or the line after the log if none ran."""
        testing = (Mark.SESSION, *TEST_NAMES)
        return next((h.number for h in self.whole.hits if h.mark in testing), self.whole.last + 1)

    @property
    def tested_merge(self) -> tuple[str, str] | None:
        merges = (hit.groups for hit in self.whole.hits if hit.mark is Mark.MERGE)
        return next(((merge["head"], merge["base"]) for merge in merges), None)


def outline_of(scanned: list[Hit], log: Log, known_to_have_failed: bool) -> Outline:
    hits = with_tracebacks(without_scripts(scanned), log)
    whole = Span(1, log.length, hits=hits)
    failed = known_to_have_failed or _says_it_failed(whole)
    passed = not failed and any(hit.mark is Mark.JOB_FINISHED for hit in hits)
    return Outline(whole, steps_of(hits, log), failed, passed)


def _says_it_failed(whole: Span) -> bool:
    last_words = [hit for hit in whole.hits if hit.mark in (Mark.JOB_PASSED, Mark.JOB_FAILED)]
    return last_words[-1].mark is Mark.JOB_FAILED if last_words else whole.failed
