"""A repository's workflow runs, and how each of them stood at a moment."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from drci.arrange import grouped
from drci.bot.standalone.replay.archive import NEVER_CHANGES, Archive, Entry
from drci.bot.standalone.replay.progress import Progress
from drci.bot.standalone.replay.scrub import scrubbed
from drci.github.api import Json
from drci.github.payloads import is_only_a_check, time_of
from drci.providers.actions.jobs import TESTING_EVENTS

MOST_RESULTS_OF_A_SEARCH = 1000
CAN_BE_RERUN_FOR, MAY_GO_ON_FOR = timedelta(days=31), timedelta(days=1)
SECOND, CLOCKS_DIFFER_BY = timedelta(seconds=1), timedelta(hours=1)


@dataclass(frozen=True)
class Attempt:
    run: Json
    jobs: list[Json]
    began: datetime
    ended: datetime | None

    def had_begun(self, moment: datetime) -> bool:
        """What began in the very second of a closing was most likely started by it."""
        return self.began < moment.replace(microsecond=0) or self.had_ended(moment)

    def had_ended(self, moment: datetime) -> bool:
        return self.ended is not None and self.ended <= moment

    def run_at(self, moment: datetime) -> Json:
        going = {"status": "in_progress", "conclusion": None}
        return self.run if self.had_ended(moment) or not self.ended else self.run | going

    def jobs_at(self, moment: datetime) -> Iterator[Json]:
        going: Json = {"status": "in_progress", "conclusion": None, "completed_at": None}
        for job in self.jobs:
            if job["completed_at"] and time_of(job["completed_at"]) <= moment:
                yield job
            elif time_of(job.get("created_at") or job["started_at"]) <= moment:
                yield job | going | {"steps": [{"name": "Set up job"}]}


class Runs:
    def __init__(
        self, archive: Archive, since: datetime, last_closing: datetime, progress: Progress
    ) -> None:
        self._archive, self.since, self._last_closing = archive, since, last_closing
        events = progress.through("listing runs", TESTING_EVENTS)
        listed = (run for event in events for run in self._listed(event))
        self.all = sorted(listed, key=lambda run: (run["created_at"], run["id"]))
        """Those that were created since `since`, oldest first."""
        self._by_id = {run["id"]: run for run in self.all}
        self._by_sha = grouped(self.all, lambda run: run["head_sha"])
        self._attempts: dict[int, list[Attempt]] = {}

    def on(self, sha: str) -> list[Json]:
        return self._by_sha.get(sha, [])

    def on_old_commit(self, sha: str, moment: datetime) -> list[Json]:
        """For one that may have runs from before `since`."""
        found = self._archive.pages("/actions/runs", moment, "workflow_runs", head_sha=sha)
        self._by_id = {run["id"]: run for run in found} | self._by_id
        return [self._by_id[each] for each in sorted({run["id"] for run in found + self.on(sha)})]

    def get(self, run_id: int, moment: datetime) -> Json:
        run: Json = self._by_id.get(run_id) or self._archive.get(f"/actions/runs/{run_id}", moment)
        return run

    def at(self, run: Json, moment: datetime) -> Json | None:
        """None before it began. It costs no request unless the run has changed since."""
        if time_of(run["created_at"]) > moment:
            return None
        last_change = max(run["updated_at"], run.get("run_started_at") or "")
        if run["status"] == "completed" and time_of(last_change) <= moment:
            return run
        begun = [each for each in self.attempts(run) if each.had_begun(moment)]
        return begun[-1].run_at(moment) if begun else None

    def attempts(self, run: Json) -> list[Attempt]:
        if run["id"] not in self._attempts:
            path, last = f"/actions/runs/{run['id']}", run.get("run_attempt", 1)
            jobs = grouped(self._jobs(run), lambda job: job.get("run_attempt", 1))
            earlier = (
                self._archive.get(f"{path}/attempts/{n}", NEVER_CHANGES) for n in range(1, last)
            )
            self._attempts[run["id"]] = [
                _attempt(each, jobs.get(each.get("run_attempt", 1), [])) for each in (*earlier, run)
            ]
        return self._attempts[run["id"]]

    def _jobs(self, run: Json) -> list[Json]:
        archive, path = self._archive, f"/actions/runs/{run['id']}/jobs"
        moment = NEVER_CHANGES if run["status"] == "completed" else self._last_closing
        jobs = archive.remember(
            f"{path}, {run.get('run_attempt')}, {run['status']}, {run['conclusion']}",
            moment,
            partial(archive.api.heavy_pages, archive.root + path, "jobs", filter="all"),
        )
        return [job for job in jobs if not is_only_a_check(job)]

    def _listed(self, event: str) -> list[Json]:
        """A rerun changes an old run, so a pull request that has closed since needs a long look."""
        archive, key = self._archive, f"runs of {event}"
        known = archive.stored(key)
        until = archive.today + CLOCKS_DIFFER_BY
        since, looked_back_at, spans = self.since, archive.today, [(self.since, until)]
        runs: dict[int, Json] = {}
        if known:
            runs = {run["id"]: run for run in known.value["runs"]}
            had_since, last_look = map(time_of, (known.value["since"], known.value["looked_back"]))
            if last_look > self._last_closing:
                looked_back_at, changed = last_look, known.at - MAY_GO_ON_FOR
            else:
                changed = last_look - CAN_BE_RERUN_FOR
            if changed > since:
                spans = [(since, had_since), (changed, until)]
            since = min(since, had_since) if changed > since else since
        for start, end in spans:
            found = (
                archive.ask(key, partial(self._search, event, start, end)) if start < end else []
            )
            runs |= {run["id"]: run for run in scrubbed(found)}
        kept = [run for run in runs.values() if time_of(run["created_at"]) >= since]
        value = {"since": since, "looked_back": looked_back_at, "runs": kept}
        archive.store(key, Entry(at=archive.today, value=value))
        return [run for run in kept if time_of(run["created_at"]) >= self.since]

    def _search(self, event: str, start: datetime, end: datetime) -> list[Json]:
        """GitHub gives only the newest results of a search, so the next begins where they end."""
        api, runs = self._archive.api, list[Json]()
        while start <= end:
            span = f"{start:%Y-%m-%dT%H:%M:%SZ}..{end:%Y-%m-%dT%H:%M:%SZ}"
            path = f"{self._archive.root}/actions/runs"
            found = api.pages(path, "workflow_runs", event=event, created=span)
            newest = list(islice(found, MOST_RESULTS_OF_A_SEARCH))
            runs += newest
            if len(newest) < MOST_RESULTS_OF_A_SEARCH:
                break
            end = min(time_of(newest[-1]["created_at"]), end - SECOND)
        return runs


def _attempt(run: Json, jobs: list[Json]) -> Attempt:
    """Its jobs tell when it ended. GitHub also moves `updated_at` for later changes."""
    is_first = run.get("run_attempt", 1) == 1
    began = time_of(run["created_at"] if is_first else run["run_started_at"])
    ends = [job["completed_at"] for job in jobs if job["completed_at"]] or [run["updated_at"]]
    ended = max(began, *map(time_of, ends)) if run["status"] == "completed" else None
    return Attempt(run, jobs, began, ended)
