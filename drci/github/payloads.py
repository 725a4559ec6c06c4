"""GitHub's JSON, from webhooks and from the API alike, turned into our words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import dropwhile

from drci.github.api import Json
from drci.model import Commit, Landing, Pull, Repo, Run

TITLE_LENGTH = 120
CHECK_NAME = "drci"
GHSTACK_BRANCH = re.compile(r"gh/[^/]+/\d+/(head|base)")
LANDED_PULL = re.compile(
    r"^Pull[ -]Request(?:[ -]resolved)?: \S*/([^/\s]+/[^/\s]+)/pull/(\d+)", re.I | re.M
)
MERGED_PULL = re.compile(r"^Merge pull request #(\d+)|\(#(\d+)\)$")


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    created_at: datetime


@dataclass(frozen=True)
class ActionsJob:
    """A job as GitHub lists it, which may be a copy carried over from an earlier attempt."""

    id: int
    run_id: int
    attempt: int
    name: str
    conclusion: str | None
    url: str | None
    runner: str | None
    labels: tuple[str, ...]
    started_at: datetime | None
    finished_at: datetime | None
    skipped_steps: tuple[str, ...] = ()
    """The names of those that were skipped after a step had failed."""


@dataclass(frozen=True)
class Artifact:
    id: int
    name: str
    size: int
    created_at: datetime


@dataclass(frozen=True)
class Divergence:
    """How one commit stands to another."""

    merge_base: str
    commits_ahead: int
    files: tuple[str, ...]


def time_of(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def optional_time_of(text: str | None) -> datetime | None:
    return time_of(text) if text else None


def repo_of(repo: Json, installation_id: int | None) -> Repo:
    return Repo(
        id=repo["id"],
        name=repo["full_name"],
        url=repo["html_url"],
        default_branch=repo["default_branch"],
        private=repo["private"],
        installation_id=installation_id,
    )


def pull_of(pull: Json) -> Pull:
    head_repo = pull["head"].get("repo") or {}
    mergeable = pull.get("mergeable")
    return Pull(
        number=pull["number"],
        title=pull["title"],
        author=(pull.get("user") or {}).get("login", "ghost"),
        url=pull["html_url"],
        head_sha=pull["head"]["sha"],
        head_branch=pull["head"]["ref"],
        base_branch=pull["base"]["ref"],
        from_fork=head_repo.get("id") != pull["base"]["repo"]["id"],
        draft=bool(pull.get("draft")),
        open=pull["state"] == "open",
        conflicts=None if mergeable is None else not mergeable,
        merged_as=pull.get("merge_commit_sha") if pull.get("merged_at") else None,
        below=_pull_below(pull) if GHSTACK_BRANCH.fullmatch(pull["base"]["ref"]) else None,
    )


def _pull_below(pull: Json) -> int | None:
    """ghstack lists the stack top first."""
    listing = (pull.get("body") or "").partition("Stack from")[2]
    stack = [int(n) for n in re.findall(r"^\* (?:__->__ |\*\*)?#(\d{1,9})\b", listing, re.M)]
    below = stack[stack.index(pull["number"]) + 1 :] if pull["number"] in stack else []
    return below[0] if below else None


def comment_of(comment: Json) -> Comment:
    author = (comment.get("user") or {}).get("login", "ghost")
    return Comment(comment["id"], author, comment["body"] or "", time_of(comment["created_at"]))


def run_of(run: Json, workflow: Json | None = None) -> Run:
    """`workflow` is the run's workflow. It is needed only where the run `may_be_renamed`."""
    head_repo = run.get("head_repository") or {}
    # A run that waits for a maintainer's approval is called completed, but has not begun.
    awaits_approval = run["status"] == "waiting" or "action_required" in (
        run["status"],
        run["conclusion"],
    )
    ended = run["status"] == "completed" and not awaits_approval
    return Run(
        id=run["id"],
        attempt=run.get("run_attempt", 1),
        workflow=_workflow_name(run, workflow or {}),
        path=run["path"],
        title=run.get("display_title") or "",
        event=run["event"],
        sha=run["head_sha"],
        head_owner=(head_repo.get("owner") or {}).get("login", ""),
        head_branch=run.get("head_branch") or "",
        from_fork=head_repo.get("id") != run["repository"]["id"],
        url=run["html_url"],
        created_at=time_of(run["created_at"]),
        started_at=time_of(run.get("run_started_at") or run["created_at"]),
        conclusion=(run["conclusion"] or "failure") if ended else None,
        awaits_approval=awaits_approval,
    )


def may_be_renamed(run: Json) -> bool:
    """`run-name` puts a run's title in place of its workflow's name."""
    return not run.get("name") or run["name"] == run.get("display_title")


def _workflow_name(run: Json, workflow: Json) -> str:
    if not may_be_renamed(run):
        return str(run["name"])
    # A workflow that was deleted, or that an organisation imposes, is not listed.
    titled_by_name = run["event"] in ("schedule", "merge_group")
    guess = run.get("name") if titled_by_name else None
    return str(workflow.get("name") or guess or run["path"].rpartition("/")[2])


def is_only_a_check(job: Json) -> bool:
    """A check that a workflow's token writes is listed among the jobs of some run of its commit.

    A real job without a runner or steps has asked for a runner, or was stopped before it could.
    """
    if job.get("runner_name"):
        return False
    is_real = job.get("steps") or job.get("labels") or job["conclusion"] in ("skipped", "cancelled")
    return job["name"] == CHECK_NAME or not is_real


def actions_job_of(job: Json) -> ActionsJob:
    # GitHub counts the wait for a runner that never came as time that the job ran.
    never_began = job["conclusion"] == "cancelled" and not job.get("runner_name")
    return ActionsJob(
        id=job["id"],
        run_id=job["run_id"],
        attempt=job.get("run_attempt", 1),
        name=job["name"],
        conclusion=job["conclusion"] if job["status"] == "completed" else None,
        url=job.get("html_url"),
        runner=job.get("runner_name"),
        labels=tuple(job.get("labels") or ()),
        started_at=optional_time_of(job.get("completed_at" if never_began else "started_at")),
        finished_at=optional_time_of(job.get("completed_at")),
        skipped_steps=_skipped_after_failure(job.get("steps") or []),
    )


def _skipped_after_failure(steps: list[Json]) -> tuple[str, ...]:
    later = dropwhile(lambda step: step.get("conclusion") != "failure", steps)
    return tuple(step["name"] for step in later if step.get("conclusion") == "skipped")


def commit_of(sha: str, message: str, repo_name: str) -> Commit:
    reverts = re.findall(r"This reverts commit ([0-9a-f]{40})", message)
    landed = [n for name, n in LANDED_PULL.findall(message) if name.lower() == repo_name.lower()]
    if not landed and (merged := MERGED_PULL.search(message.partition("\n")[0])):
        landed = [merged[1] or merged[2]]
    return Commit(sha, int(landed[-1]) if landed else None, tuple(reverts))


def landings_in(commits: Iterable[Json], repo_name: str) -> Iterator[Landing]:
    """The first of the listed commits, and its first parents. It reads no further than it must."""
    listed: dict[str, Json] = {}
    wanted = None
    for commit in commits:
        listed[commit["sha"]] = commit
        wanted = wanted or commit["sha"]
        while found := listed.pop(wanted, None):
            yield _landing_of(found, repo_name)
            if not found["parents"]:
                return
            wanted = found["parents"][0]["sha"]


def _landing_of(listed: Json, repo_name: str) -> Landing:
    message = listed["commit"]["message"]
    commit = commit_of(listed["sha"], message, repo_name)
    title, at = message.partition("\n")[0], time_of(listed["commit"]["committer"]["date"])
    return Landing(commit.sha, commit.pull, commit.reverts, title=title[:TITLE_LENGTH], at=at)
