"""Which of several errors is the cause."""

from dataclasses import dataclass

from drci.diagnosis.cause.baseline import NO_BASELINE, Baseline
from drci.diagnosis.cause.demotions import Circumstances, Weighed, weigh
from drci.diagnosis.cause.progress import alive_until, end_of_last_gap, is_last_word
from drci.diagnosis.cause.ranks import Ranks
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit
from drci.logs.log import Log

LINES_BETWEEN_RELATED_HINTS = 12


@dataclass(frozen=True)
class Scales:
    log: Log
    baseline: Baseline = NO_BASELINE

    def deepest(
        self, hits: list[Hit], ranks: Ranks, output_ends: int | None = None
    ) -> Weighed | None:
        """The cause among some hits. Order only breaks ties.

        `output_ends` is given for a command's output, where the program may outlive an error.
        """
        errors = [hit for hit in hits if hit.rule.role >= Role.EXIT]
        if not errors:
            return None
        around = Circumstances(errors, ranks, self.baseline)
        if output_ends is not None:
            around.alive_until = alive_until(errors, output_ends, self.log)
            around.stale_until = end_of_last_gap(errors)
        weighed = weigh(around)
        depth = max(each.depth for each in weighed)
        tied = [each for each in weighed if each.depth == depth]
        if not Role.WRAPPER < depth <= Role.HINT:
            return tied[0]
        annotated = (each for each in tied if each.hit.line.text.startswith("##[error]"))
        return next(annotated, None) or _start_of_last_burst(tied, errors)


def _start_of_last_burst(hints: list[Weighed], errors: list[Hit]) -> Weighed:
    """Tools print an error last, and its most telling line first."""
    first = hints[0].hit.number
    end = next((hit.number for hit in errors if hit.number > first and is_last_word(hit)), None)
    start, *earlier = reversed([hint for hint in hints if end is None or hint.hit.number < end])
    for hint in earlier:
        if start.hit.number - hint.hit.number > LINES_BETWEEN_RELATED_HINTS:
            break
        start = hint
    return start
