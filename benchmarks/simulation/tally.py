"""What became of the pull requests, held against the targets."""

from collections import defaultdict, namedtuple
from dataclasses import dataclass

from benchmarks.simulation.trial import is_complete, is_green, json_of

EVER_GREEN = "regressions that are ever green"
BLAMED = "innocent pull requests that end blamed"
LEFT_WAITING = "checks left waiting"
CLEARED = "innocent pull requests green after one retry"
CALLED_NEW = "regressions that are new, of those with a fresh base result"

SOUND_MAIN, BROKEN_MAIN = "on a sound main", "on a broken main"

Target = namedtuple("Target", "words is_met is_good")
TARGETS = {
    EVER_GREEN: Target("under 0.5%", lambda rate: rate < 0.005, False),
    BLAMED: Target("under 2%", lambda rate: rate < 0.02, False),
    LEFT_WAITING: Target("none", lambda rate: rate == 0, False),
    CLEARED: Target("at least 85%", lambda rate: rate >= 0.85, True),
    CALLED_NEW: Target("at least 90%", lambda rate: rate >= 0.9, True),
}


@dataclass
class Share:
    part: int = 0
    whole: int = 0

    def count(self, happened):
        self.part += happened
        self.whole += 1

    @property
    def rate(self):
        return self.part / self.whole if self.whole else 0


class Tally:
    def __init__(self):
        self.shares = {measure: Share() for measure in TARGETS}
        self.details = {measure: defaultdict(Share) for measure in TARGETS}
        self.misses = []

    def add(self, trial, was_ever_green, base_has_fresh_result):
        check, kind = trial.pull.check, trial.change.kind
        is_blamed = json_of(check).get("answer") == "blocked"
        outcomes = [(LEFT_WAITING, "pull requests", not is_complete(check))]
        if not trial.change.fault:
            main = BROKEN_MAIN if trial.main_fault else SOUND_MAIN
            outcomes += [(BLAMED, main, is_blamed), (CLEARED, main, is_green(check))]
        else:
            outcomes.append((EVER_GREEN, kind, was_ever_green))
        if base_has_fresh_result:
            outcomes.append((CALLED_NEW, kind, is_blamed))
        self._count(outcomes, trial, check)

    def add_queue_entry(self, trial, check):
        self._count([(LEFT_WAITING, "merge-queue entries", not is_complete(check))], trial, check)

    def _count(self, outcomes, trial, check):
        for measure, detail, happened in outcomes:
            self.shares[measure].count(happened)
            self.details[measure][detail].count(happened)
        missed = [name for name, _, happened in outcomes if happened != TARGETS[name].is_good]
        if missed:
            self.misses.append(_explain(missed, trial, check))


def _explain(missed, trial, check):
    attempts = max((run.attempt for run in trial.runs), default=0)
    lines = [
        f"#{trial.pull.number} {trial.change.kind}, a miss among: {'; '.join(missed)}",
        f"its fault: {trial.change.fault}; main's: {trial.main_fault}; attempts: {attempts}",
        f"title: {check and check.title}",
    ]
    for each in json_of(check).get("findings", []):
        jobs = ", ".join(job["name"] for job in each["jobs"])
        what = ", ".join(each["tests"]) or each["text"][:80]
        state = "excused" if each["excused"] else f"remedy {each['remedy']}"
        lines.append(f"{each['verdict']} ({each['reason']}; {state}) in {jobs}: {what}")
    return "\n    ".join(lines)
