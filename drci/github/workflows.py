"""One repository's GitHub Actions: runs, jobs, their files, reruns and dispatches."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from drci.arrange import grouped
from drci.github.api import Api, Json
from drci.github.errors import RefusedError
from drci.github.payloads import (
    ActionsJob,
    Artifact,
    actions_job_of,
    is_only_a_check,
    may_be_renamed,
    run_of,
    time_of,
)
from drci.model import Run

# A commit that stays the tip of its branch gathers any number of these runs.
REPEATED_EVENTS = ("schedule", "workflow_dispatch")
NEWEST_REPEATED_RUNS = 3


class Workflows:
    def __init__(self, api: Api, repo_path: str) -> None:
        self._api = api
        self._repo_path = repo_path
        self._path = f"{repo_path}/actions"

    def disabled(self) -> tuple[str, ...]:
        """The paths of workflows that no event starts."""
        return tuple(each["path"] for each in self._by_id.values() if each["state"] != "active")

    def runs_on(self, sha: str, events: Collection[str]) -> list[Run]:
        """Those of `events`. Bots' runs, drci's own too, pile up on a branch's tip."""
        listed = partial(self._api.pages, f"{self._path}/runs", "workflow_runs", head_sha=sha)
        runs = list(islice(listed(), 100))
        if len(runs) == 100:
            most = dict.fromkeys(REPEATED_EVENTS, 100)
            runs = [run for e in events for run in islice(listed(event=e), most.get(e))]
        repeated = (run for run in runs if run["event"] in REPEATED_EVENTS)
        alike = grouped(repeated, lambda run: (run["path"], run["event"]))
        old = {run["id"] for each in alike.values() for run in each[NEWEST_REPEATED_RUNS:]}
        wanted = (run for run in runs if run["event"] in events and run["id"] not in old)
        return [self._run_of(run) for run in wanted]

    def runs_of(self, workflow: str) -> Iterator[Run]:
        """Newest first."""
        path = f"{self._path}/workflows/{workflow}/runs"
        return map(self._run_of, self._api.pages(path, "workflow_runs"))

    def run(self, run_id: int, attempt: int | None = None) -> Run:
        """The given attempt, or the newest."""
        suffix = f"/attempts/{attempt}" if attempt else ""
        return self._run_of(self._api.get(f"{self._path}/runs/{run_id}{suffix}"))

    def jobs(self, run_id: int) -> list[ActionsJob]:
        """The jobs of all attempts."""
        jobs = self._api.heavy_pages(f"{self._path}/runs/{run_id}/jobs", "jobs", filter="all")
        return [actions_job_of(job) for job in jobs if not is_only_a_check(job)]

    def annotations(self, job_id: int) -> list[str]:
        """A job is also a check run, with the same id."""
        found = self._api.pages(f"{self._repo_path}/check-runs/{job_id}/annotations")
        # A fine-grained token can read a job's log, but never its check run.
        with suppress(RefusedError):
            return [annotation["message"] or "" for annotation in found]
        return []

    def artifacts(self, run_id: int) -> list[Artifact]:
        return [
            Artifact(each["id"], each["name"], each["size_in_bytes"], time_of(each["created_at"]))
            for each in self._api.pages(f"{self._path}/runs/{run_id}/artifacts", "artifacts")
            if not each["expired"] and each["created_at"]
        ]

    def save_log(self, job_id: int, path: Path, limit: int) -> bool:
        return self._api.save(f"{self._path}/jobs/{job_id}/logs", path, limit)

    def save_artifact(self, artifact_id: int, path: Path, limit: int) -> bool:
        return self._api.save(f"{self._path}/artifacts/{artifact_id}/zip", path, limit)

    def rerun_job(self, job_id: int) -> None:
        self._api.write("POST", f"{self._path}/jobs/{job_id}/rerun")

    def rerun_failed_jobs(self, run_id: int) -> None:
        self._api.write("POST", f"{self._path}/runs/{run_id}/rerun-failed-jobs")

    def rerun_all_jobs(self, run_id: int) -> None:
        self._api.write("POST", f"{self._path}/runs/{run_id}/rerun")

    def cancel(self, run_id: int) -> None:
        # GitHub refuses to cancel a run that has ended, which is as good.
        with suppress(RefusedError):
            self._api.write("POST", f"{self._path}/runs/{run_id}/cancel")

    def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> None:
        body = {"ref": branch, "inputs": dict(inputs)}
        self._api.write("POST", f"{self._path}/workflows/{workflow}/dispatches", body)

    def _run_of(self, run: Json) -> Run:
        return run_of(run, self._by_id.get(run["workflow_id"]) if may_be_renamed(run) else None)

    @cached_property
    def _by_id(self) -> dict[int, Json]:
        listed = self._api.pages(f"{self._path}/workflows", "workflows")
        return {workflow["id"]: workflow for workflow in listed}
