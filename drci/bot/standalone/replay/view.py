"""GitHub as it stood at a moment, which is all that the replayed bot can see.

Each route cuts today's answer back to that moment, or asks only for what never changes. Any other
request is refused, so nothing later can reach a verdict.
"""

import base64
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from drci.bot.standalone.replay.archive import NEVER_CHANGES
from drci.bot.standalone.replay.history import History
from drci.bot.standalone.replay.runs import Attempt
from drci.bot.standalone.replay.statuses import checks_at, statuses_at
from drci.config import CONFIG_PATH
from drci.github.api import Json
from drci.github.errors import NotFoundError, RefusedError
from drci.github.payloads import time_of

SHA = re.compile(r"[0-9a-f]{40}")
Query = Mapping[str, Any]
Route = Callable[..., Any]
ROUTES: dict[re.Pattern[str], Route] = {}


def route(pattern: str) -> Callable[[Route], Route]:
    return lambda answer: ROUTES.setdefault(re.compile(pattern), answer)


class View:
    def __init__(self, history: History, config: bytes | None) -> None:
        """`config` takes the place of the repository's own."""
        self._history, self._archive, self._config = history, history.archive, config
        self.now = self.known_by = self._branches_at = history.start

    def move_to(self, moment: datetime, *, with_branches: bool) -> None:
        """Each new tip costs requests for its files, so branches may be left behind."""
        self.now = self.known_by = moment
        self._branches_at = moment if with_branches else min(self._branches_at, moment)

    def answer(self, path: str, query: Query) -> Any:
        path = path.removeprefix(self._archive.root)
        for pattern, answer in ROUTES.items():
            if found := pattern.fullmatch(path):
                return answer(self, query, *map(unquote, found.groups()))
        # Required checks are among these: GitHub tells only today's.
        raise RefusedError(403, f"GitHub does not tell how {path} stood in the past")

    def save(self, path: str, file: Path, limit: int) -> bool:
        """Only the files of what has been listed can be asked for."""
        path = path.removeprefix(self._archive.root)
        return self._history.files.save(path, self.known_by, file, limit)

    def _sha(self, ref: str | None) -> str:
        if ref and SHA.fullmatch(ref):
            return ref
        branch = self._history.branch(ref or self._archive.repo.default_branch)
        return branch.tip(self._branches_at)

    @route(r"/contents/(.+)")
    def _contents(self, query: Query, path: str) -> Any:
        if path == CONFIG_PATH and self._config is not None:
            return {"content": base64.b64encode(self._config)}
        ref = self._sha(query.get("ref"))
        return self._archive.get(f"/contents/{quote(path)}", NEVER_CHANGES, ref=ref)

    @route(r"/commits")
    def _commits(self, query: Query) -> Any:
        sha = self._sha(query["sha"])
        known = (branch.history(sha) for branch in self._history.branches.values())
        return next(filter(None, known), None) or self._archive.get(
            "/commits", NEVER_CHANGES, sha=sha, per_page=100
        )

    @route(r"/commits/([0-9a-f]{7,40})")
    def _commit(self, query: Query, sha: str) -> Any:
        known = (branch.commits.get(sha) for branch in self._history.branches.values())
        return next(filter(None, known), None) or self._without_patches(f"/commits/{sha}")

    @route(r"/compare/(.+)")
    def _compare(self, query: Query, span: str) -> Any:
        base, _, head = span.partition("...")
        return self._without_patches(f"/compare/{self._sha(base)}...{self._sha(head)}")

    def _without_patches(self, path: str) -> Any:
        def fetch() -> Json:
            found: Json = self._archive.api.get(self._archive.root + path, per_page=1)
            return found | {"files": [each | {"patch": None} for each in found.get("files") or ()]}

        return self._archive.remember(path, NEVER_CHANGES, fetch)

    @route(r"/commits/(\w+)/status")
    def _status(self, query: Query, sha: str) -> Json:
        statuses = self._history.statuses.statuses(sha, self.known_by)
        return {"statuses": statuses_at(statuses, self.now)}

    @route(r"/commits/(\w+)/check-runs")
    def _checks(self, query: Query, sha: str) -> Json:
        if query.keys() - {"per_page"}:
            raise RefusedError(403, "only the newest check runs of other CI systems are known")
        checks = self._history.statuses.checks(sha, self.known_by)
        return {"check_runs": checks_at(checks, self.now)}

    @route(r"/check-runs/(\d+)/annotations")
    def _annotations(self, query: Query, job_id: str) -> list[Json]:
        return self._history.statuses.annotations(int(job_id), NEVER_CHANGES)

    @route(r"/pulls")
    def _open_pulls(self, query: Query) -> list[Json]:
        pulls = (
            pull for pull in self._history.pulls.values() if (pull.moment or self.now) >= self.now
        )
        return list(filter(None, (pull.at(self.now) for pull in pulls)))

    @route(r"/pulls/(\d+)")
    def _pull(self, query: Query, number: str) -> Any:
        if known := self._history.pulls.get(int(number)):
            pull = known.at(self.now)
        else:
            # It is not listed, so it had its last change long before, or is no pull request.
            pull = self._archive.get(f"/pulls/{number}", self.known_by)
            pull = pull if time_of(pull["updated_at"]) <= self.now else None
        if pull is None:
            raise NotFoundError(404, "Not Found")
        return pull

    @route(r"/pulls/(\d+)/files")
    def _files(self, query: Query, number: str) -> list[Json]:
        known = self._history.pulls.get(int(number))
        if not known or self._pull(query, number)["head"] != known.listed["head"]:
            raise RefusedError(403, "GitHub lists only the files of the last head")
        return self._archive.pages(f"/pulls/{number}/files", self.known_by)

    @route(r"/commits/(\w+)/pulls")
    def _pulls_of_commit(self, query: Query, sha: str) -> list[Json]:
        pulls = [pull.listed for pull in self._history.pulls.values() if pull.merged_as == sha]
        pulls = pulls or self._archive.pages(f"/commits/{sha}/pulls", self.known_by)
        return [p for p in pulls if p["merged_at"] and time_of(p["merged_at"]) <= self.now]

    @route(r"/issues/(\d+)")
    def _issue(self, query: Query, number: str) -> Json:
        issue: Json = self._archive.get(f"/issues/{number}", self.known_by)
        if time_of(issue["created_at"]) > self.now:
            raise NotFoundError(404, "Not Found")
        was_closed = issue["state"] == "closed" and time_of(issue["closed_at"]) <= self.now
        return issue | {"state": "closed" if was_closed else "open"}

    @route(r"/actions/workflows")
    def _workflows(self, query: Query) -> Json:
        last_runs = {run["workflow_id"]: run["created_at"] for run in self._history.runs.all}

        def then(workflow: Json) -> Json:
            signs_of_life = workflow["updated_at"], last_runs.get(workflow["id"])
            was_active = any(time_of(at) > self.now for at in signs_of_life if at)
            return workflow | {"state": "active"} if was_active else workflow

        return {"workflows": list(map(then, self.workflows))}

    @cached_property
    def workflows(self) -> list[Json]:
        with suppress(NotFoundError):
            return self._archive.pages("/actions/workflows", self._history.end, "workflows")
        return []

    @route(r"/actions/runs")
    def _runs(self, query: Query) -> Json:
        runs = self._history.runs_on(query["head_sha"], self.known_by)
        wanted = (run for run in reversed(runs) if query.get("event") in (None, run["event"]))
        then = (self._history.runs.at(run, self.now) for run in wanted)
        return {"workflow_runs": filter(None, then)}

    @route(r"/actions/runs/(\d+)/attempts/(\d+)")
    def _attempt(self, query: Query, run_id: str, number: str) -> Json:
        for attempt in self._attempts(run_id):
            if attempt.run.get("run_attempt", 1) == int(number):
                return attempt.run_at(self.now)
        raise NotFoundError(404, "Not Found")

    @route(r"/actions/runs/(\d+)/jobs")
    def _jobs(self, query: Query, run_id: str) -> Json:
        return {"jobs": [job for each in self._attempts(run_id) for job in each.jobs_at(self.now)]}

    def _attempts(self, run_id: str) -> list[Attempt]:
        runs = self._history.runs
        attempts = runs.attempts(runs.get(int(run_id), self.known_by))
        return [attempt for attempt in attempts if attempt.had_begun(self.now)]

    @route(r"/actions/runs/(\d+)/artifacts")
    def _artifacts(self, query: Query, run_id: str) -> Json:
        ends = [attempt.ended or self.known_by for attempt in self._attempts(run_id)]
        known_by = min([self.known_by, *ends[-1:]])
        listed = self._archive.pages(f"/actions/runs/{run_id}/artifacts", known_by, "artifacts")
        made = (each for each in listed if each["created_at"])
        return {"artifacts": [each for each in made if time_of(each["created_at"]) <= self.now]}
