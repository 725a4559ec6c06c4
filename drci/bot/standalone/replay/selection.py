"""Which runs a replay follows. Each costs a request, and any other is read if a verdict asks."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime

from drci.arrange import grouped
from drci.bot.standalone.replay.history import History
from drci.bot.standalone.replay.progress import Progress
from drci.github.api import Json
from drci.github.payloads import time_of

# Of each workflow of the base, so many runs before a closing and so many after it.
AROUND_A_CLOSING, SCHEDULED_AROUND_A_CLOSING = (2, 5), (1, 2)
# Runs that no verdict rests on directly, but that may show a flake or an outbreak.
OTHER_RUNS_FOR_EACH_PULL, FEWEST_OTHER_RUNS = 3, 150


def runs_to_follow(
    history: History, closings: Sequence[datetime], progress: Progress
) -> list[Json]:
    needed = {run["id"]: run for run in (*_of_heads(history), *_of_bases(history, closings))}
    end = max(closings)
    earlier = (run for run in history.runs.all if time_of(run["created_at"]) <= end)
    others = [run for run in earlier if run["id"] not in needed]
    others.sort(key=lambda run: (has_failed(run), run["created_at"]), reverse=True)
    room = max(FEWEST_OTHER_RUNS, OTHER_RUNS_FOR_EACH_PULL * len(history.replayed))
    if left_out := sum(map(has_failed, others[room:])):
        progress.say(
            f"to save requests, {left_out} failed runs of other pull requests and of earlier weeks "
            "are not read, so some flakes may not be known"
        )
    return sorted([*needed.values(), *others[:room]], key=lambda run: run["id"])


def has_failed(run: Json) -> bool:
    """In some attempt, as far as can be told without asking."""
    return run.get("run_attempt", 1) > 1 or run["conclusion"] in ("failure", "timed_out")


def _of_heads(history: History) -> Iterator[Json]:
    """A pass on an earlier head matters only if the last head did not run that workflow."""
    for pull in (history.pulls[number] for number in history.judged):
        last = history.runs.on(pull.listed["head"]["sha"])
        repeated = {(run["path"], run["event"]) for run in last}
        every = (run for _, sha in pull.heads for run in history.runs.on(sha))
        yield from last
        yield from (r for r in every if has_failed(r) or (r["path"], r["event"]) not in repeated)


def _of_bases(history: History, closings: Sequence[datetime]) -> Iterator[Json]:
    for branch in history.branches.values():
        shas = {commit.sha for commit in branch.line}
        on_branch = (run for run in history.runs.all if run["head_sha"] in shas)
        for (_, event), runs in grouped(on_branch, lambda r: (r["path"], r["event"])).items():
            before, after = SCHEDULED_AROUND_A_CLOSING if event == "schedule" else AROUND_A_CLOSING
            times = [time_of(run["created_at"]) for run in runs]
            for place in {bisect_left(times, moment) for moment in closings}:
                yield from runs[max(place - before, 0) : place + after]
