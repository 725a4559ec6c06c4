"""What a job says when it passes, which therefore does not explain its failure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from drci.diagnosis.normalise import essence
from drci.diagnosis.rulebook import Rule
from drci.diagnosis.scan.hits import message_of, scan
from drci.logs.log import Log

LAST_LINES_KEPT = 20_000


@dataclass(frozen=True)
class Baseline:
    essences: frozenset[str] = frozenset()

    def has(self, message: str) -> bool:
        return bool(self.essences) and essence(message) in self.essences


NO_BASELINE = Baseline()


def baseline_of(passing: Iterable[Log], rules: Sequence[Rule]) -> Baseline:
    return Baseline(frozenset(line for log in passing for line in _essences(log, rules)))


def _essences(log: Log, rules: Sequence[Rule]) -> Iterator[str]:
    """Of all that looks like an error, and of the log's end."""
    messages = [hit.message for hit in scan(log, rules).hits]
    end = log.lines(log.length - LAST_LINES_KEPT, log.length)
    return map(essence, {*messages, *(message_of(line.text) for line in end)})
