"""Which of several errors is the cause."""

import re
from dataclasses import dataclass

from drci.diagnosis.cause.ranks import Ranks
from drci.diagnosis.marks import Mark, Trait
from drci.diagnosis.outline.steps import Span
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit
from drci.diagnosis.scan.patterns import may_match
from drci.diagnosis.signature import essence
from drci.logs.log import Log
from drci.model import Category

SURVIVED = Role.WRAPPER + 5
"""The depth of an error that the program outlived, or that a passing log has too."""
LINES_SEARCHED_FOR_PROGRESS = 300
LINES_BETWEEN_RELATED_ERRORS = 200
LINES_BETWEEN_RELATED_HINTS = 12
SIGNS_OF_LIFE = 3

PROGRESS = (
    r"(?:[Ss]tep|[Ii]ter(?:ation)?|[Ee]poch)\W{0,9}\d.*loss\W{1,4}\d"
    r"| PASSED\b|\.\.\. ok\b|^\[ +OK \]|^\s*[✓✔] |^ok \d"
)
FINISHED = re.compile(
    r"(?:^|: |\] | - )(?:(?:training|run) )?(?:finished|completed?|done)"
    r"(?: successfully| training| \d+ (?:steps|epochs))?\W*$",
    re.IGNORECASE,
)
CLEANING_UP = re.compile(r"\b(?:close|clean_?up|shutdown|tear_?[Dd]own|destroy\w*|__exit__)\b")
SUCCESS = (
    r"=* ?\d+ passed(?:, \d+ (?:skipped|deselected|x\w+|warnings?|rerun))* in "
    r"|OK(?: \(.*\))?$|Successfully installed"
    r"|(?:\[INFO\] )?BUILD SUCCESS|100% tests passed|\[  PASSED  \]"
    r"|(?:\[\w+\] )?Tests run: \d+, Failures: 0, Errors: 0|\d+ (?:examples|tests), 0 failures"
    r"| *\d+ passing \(|\d+ runs, \d+ assertions, 0 failures, 0 errors"
)


@dataclass(frozen=True)
class Scales:
    log: Log
    baseline: frozenset[str] = frozenset()
    """The essence of each line of a log that passed."""

    def deepest(
        self, hits: list[Hit], ranks: Ranks, alive_until: int | None = None
    ) -> tuple[Hit, int] | None:
        """The cause among some hits, and its depth. Order only breaks ties.

        `alive_until` is given for a command's output, where the program may outlive an error.
        """
        errors = [hit for hit in hits if hit.rule.role >= Role.EXIT]
        if not errors:
            return None
        depths = self._depths(errors, ranks, alive_until)
        depth = max(depths.values())
        tied = [hit for hit in errors if depths[hit] == depth]
        if Role.WRAPPER < depth <= Role.HINT:
            tied = [hit for hit in tied if hit.line.text.startswith("##[error]")][:1] or tied
            return _start_of_last_burst(tied, errors), depth
        return tied[0], depth

    def alive_until(self, command: Span, last_line: int) -> int:
        """The last line at which the program was plainly still working."""
        errors = command.errors
        first = next((hit.number for hit in errors if hit.rule.role >= Role.HINT), last_line)
        end = next((hit.number for hit in errors if hit.number > first and is_last_word(hit)), None)
        end, signs = end or last_line, 0
        start = max(first, end - LINES_SEARCHED_FOR_PROGRESS)
        if not may_match(f"{PROGRESS}|^(?:{SUCCESS})", self.log.raw(start + 1, end)):
            return 0
        for number in range(end, start, -1):
            line = self.log.line(number)
            signs += bool(re.search(PROGRESS, line.text))
            unlabelled = line.rank is None and line.task is None
            if signs >= SIGNS_OF_LIFE or (unlabelled and re.match(SUCCESS, line.text)):
                return number
        return 0

    def finished(self, hits: list[Hit]) -> bool:
        """Whether the log ends with a program's own word that it is done, and no verdict on it."""
        last = self.log.lines(self.log.length, self.log.length)
        # torchrun reports a rank's exit before a restart too.
        verdicts = (h for h in hits if h.rule.role is Role.WRAPPER and "rank" not in h.groups)
        return any(FINISHED.search(line.text) for line in last) and not any(verdicts)

    def in_baseline(self, message: str) -> bool:
        return bool(self.baseline) and essence(message) in self.baseline

    def _depths(self, errors: list[Hit], ranks: Ranks, alive_until: int | None) -> dict[Hit, int]:
        # Standard output is often flushed after the traceback, so victims outweigh progress.
        has_victims = any(hit.rule.role is Role.VICTIM for hit in errors)
        stale_until = _end_of_last_gap(errors) if alive_until is not None else 0
        out_of_time = next((h.number for h in errors if h.has(Trait.JOB_TIME_LIMIT)), None)
        let_down: dict[int | None, Role] = {}
        depths = {}
        for hit in errors:
            role = hit.rule.role
            depth: int = role
            # A rank is labelled only in an uncaught exception, however much is dumped after it.
            stale = hit.rule.general and hit.number < stale_until and hit.line.rank is None
            # A refusal does not make a job hang, so the job went on after it.
            refused = hit.has(Trait.REFUSAL) and out_of_time is not None
            if stale or refused or self.in_baseline(hit.message):
                depth = min(depth, SURVIVED)
            elif hit.number < (alive_until or 0) and role < Role.ROOT:
                depth = min(
                    depth, Role.VICTIM + 1 if has_victims and role > Role.HINT else SURVIVED
                )
            elif (out_of_time and hit.number > out_of_time and role < Role.CAUSE) or (
                let_down and _follows_from_a_peer(hit, ranks.speaker(hit), let_down)
            ):
                depth = min(depth, Role.VICTIM - 1)
            elif hit.number < stale_until and hit.rule.category is Category.INFRA:
                depth = depth if role is Role.ROOT else min(depth, Role.SYMPTOM - 1)
            if role in (Role.VICTIM, Role.RELATIONAL) and depth == role:
                let_down[ranks.speaker(hit)] = role
            depths[hit] = depth
        for hit in _handled(errors, ranks.hits, self.log):
            depths[hit] = min(depths[hit], Role.ERROR - 1)
        return depths


def is_last_word(hit: Hit) -> bool:
    """Whether a line shows that its command failed, as an error alone does not."""
    names_an_exit = "rank" in hit.groups or "code" in hit.groups
    return hit.rule.role is Role.WRAPPER or hit.rule.ends_job or names_an_exit


def _follows_from_a_peer(hit: Hit, rank: int | None, let_down: dict[int | None, Role]) -> bool:
    """What a rank says after a peer has let it down is a consequence."""
    if hit.has(Trait.ABORT):
        return rank in let_down or rank is None or None in let_down
    if not hit.rule.general or rank not in let_down:
        return False
    return rank is not None or let_down[rank] is Role.RELATIONAL


def _handled(errors: list[Hit], context: list[Hit], log: Log) -> list[Hit]:
    """Exceptions that the code caught, before it raised another, and those that only quote one."""
    ends = {hit.number for hit in context if hit.mark is Mark.HANDLED}
    caught = (hit for hit in errors if hit.rule.general or hit.has(Trait.OFTEN_CAUGHT))
    rethrown = {hit.number for hit in context if hit.mark is Mark.RETHROWN}
    return [
        hit
        for hit in caught
        if hit.number in rethrown or (hit.number + 2 in ends and not _clean_up_failed(hit, log))
    ]


def _clean_up_failed(caught: Hit, log: Log) -> bool:
    """The first frames of the next traceback show what the handler was doing."""
    frames = log.lines(caught.number + 5, caught.number + 10)
    return any(line.text.startswith("  ") and CLEANING_UP.search(line.text) for line in frames)


def _end_of_last_gap(errors: list[Hit]) -> int:
    """A long quiet stretch before the command's end shows that it went on working."""
    last, stale = errors[0].number, 0
    for hit in errors:
        if hit.number - last > LINES_BETWEEN_RELATED_ERRORS:
            stale = hit.number
        if is_last_word(hit):
            break
        last = hit.number
    return stale


def _start_of_last_burst(hints: list[Hit], errors: list[Hit]) -> Hit:
    """Tools print an error last, and its most telling line first."""
    end = next((h.number for h in errors if h.number > hints[0].number and is_last_word(h)), None)
    start, *earlier = reversed([hit for hit in hints if end is None or hit.number < end])
    for hit in earlier:
        if start.number - hit.number > LINES_BETWEEN_RELATED_HINTS:
            break
        start = hit
    return start
