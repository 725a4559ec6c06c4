"""Which task each webhook calls for. Pure."""

import re
from datetime import datetime

from drci.bot import tasks
from drci.github import payloads
from drci.github.api import Json
from drci.github.payloads import CHECK_NAME
from drci.model import Repo
from drci.report.comment import SUMMARY_MARKER

PULL_ACTIONS = ("opened", "reopened", "synchronize", "closed", "edited", "ready_for_review")
INSTALLATION_EVENTS = ("installation", "installation_repositories", "repository")
FILE_CHANGES, MOST_FILES_KEPT = ("added", "removed", "modified"), 1000
QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(?P<base>.+)/pr-(?P<pull>\d{1,9})-[0-9a-f]+")


def task_for(event: str, payload: Json, delivery: str, now: datetime) -> tasks.Task | None:
    """None for an event that we do not use. A malformed payload raises whatever it trips over."""
    if (event, payload.get("action")) == ("repository", "privatized"):
        return tasks.MadePrivate(_repo(payload))
    if event in INSTALLATION_EVENTS:
        return tasks.SyncInstallations()
    match event, payload.get("action"):
        case "pull_request", action if action in PULL_ACTIONS:
            pull = payload["pull_request"]
            return tasks.PullChanged(
                _repo(payload), pull["number"], pull["head"]["sha"], action, now
            )
        case "workflow_run", _:
            run = payloads.run_of(payload["workflow_run"], payload.get("workflow"))
            return tasks.RunChanged(_repo(payload), run)
        case "workflow_job", "completed" if not payloads.is_only_a_check(payload["workflow_job"]):
            job = payloads.actions_job_of(payload["workflow_job"])
            return tasks.JobFinished(_repo(payload), job)
        case "issue_comment", action if "pull_request" in payload["issue"]:
            return _for_comment(action, payload, now)
        case "check_run", action:
            return _for_check(action, payload, delivery)
        case "check_suite", "rerequested":
            sha, user = payload["check_suite"]["head_sha"], payload["sender"]["login"]
            return tasks.AllChecksRerequested(_repo(payload), sha, user, delivery)
    return _for_repository(event, payload, now)


def _for_repository(event: str, payload: Json, now: datetime) -> tasks.Task | None:
    match event, payload.get("action"):
        case "status", _:
            return tasks.OtherCiChanged(_repo(payload), payload["sha"])
        case "issues", "closed" | "deleted" | "transferred":
            return tasks.IssueClosed(_repo(payload), payload["issue"]["number"])
        case "push", _ if payload["ref"].startswith("refs/heads/"):
            return _for_push(payload)
        case "merge_group", "destroyed" if payload.get("reason") == "dequeued":
            group = payload["merge_group"]
            return tasks.Dequeued(_repo(payload), _pull_in(group), group["head_sha"])
        case "merge_group", "checks_requested":
            return queue_entry_for(event, payload, now)
    return None


def queue_entry_for(event: str, payload: Json, now: datetime) -> tasks.MergeQueued | None:
    """The merge-queue entry that an event is about, if its payload tells."""
    since, branches = now, []
    match event:
        case "merge_group" if payload["action"] == "checks_requested":
            group = payload["merge_group"]
            base = group["base_ref"].removeprefix("refs/heads/")
            return tasks.MergeQueued(_repo(payload), _pull_in(group), group["head_sha"], base, now)
        case "workflow_run":
            run = payloads.run_of(payload["workflow_run"])
            sha, since = run.sha, run.created_at
            branches = [run.head_branch] if run.may_be_queued else []
        case "status":
            # It also lists the branches that only contain the commit.
            sha, listed = payload["sha"], payload.get("branches") or ()
            branches = [each["name"] for each in listed if each["commit"]["sha"] == sha]
        case "check_run":
            check = payload["check_run"]
            sha, branches = check["head_sha"], [check["check_suite"].get("head_branch") or ""]
    if named := next(filter(None, map(QUEUE_BRANCH.fullmatch, branches)), None):
        return tasks.MergeQueued(_repo(payload), int(named["pull"]), sha, named["base"], since)
    return None


def _pull_in(group: Json) -> int:
    named = QUEUE_BRANCH.match(group["head_ref"].removeprefix("refs/heads/"))
    return int(named["pull"]) if named else 0


def _for_push(payload: Json) -> tasks.Task:
    repo, commits = _repo(payload), payload["commits"]
    landed = (payloads.commit_of(each["id"], each["message"], repo.name).pull for each in commits)
    files = {name for each in commits for how in FILE_CHANGES for name in each.get(how) or ()}
    # A forced push lists the commits that came, but not those that went.
    known = None if payload["forced"] or len(files) > MOST_FILES_KEPT else tuple(sorted(files))
    branch = payload["ref"].removeprefix("refs/heads/")
    if branch == repo.default_branch:
        return tasks.DefaultBranchMoved(repo, tuple(filter(None, landed)), known)
    return tasks.BranchMoved(repo, branch, known)


def _for_comment(action: str | None, payload: Json, now: datetime) -> tasks.Task | None:
    comment, number = payloads.comment_of(payload["comment"]), payload["issue"]["number"]
    from_bot = (payload["comment"].get("user") or {}).get("type") == "Bot"
    if action == "deleted" and from_bot and SUMMARY_MARKER in comment.body:
        return tasks.SummaryDeleted(_repo(payload), number)
    if action == "created" and not from_bot and re.search(r"^[^\S\n]*/\w", comment.body, re.M):
        return tasks.Commented(_repo(payload), number, comment, now)
    return None


def _for_check(action: str | None, payload: Json, delivery: str) -> tasks.Task | None:
    check = payload["check_run"]
    if check["name"] != CHECK_NAME:
        is_actions_job = (check["app"] or {}).get("slug") == "github-actions"
        if is_actions_job or action not in ("created", "completed"):
            return None
        return tasks.OtherCiChanged(_repo(payload), check["head_sha"])
    is_of_pull = (check["external_id"] or "").isdecimal()
    if action not in ("requested_action", "rerequested") or not is_of_pull:
        return None
    button = payload["requested_action"]["identifier"] if action == "requested_action" else action
    user, number = payload["sender"]["login"], int(check["external_id"])
    return tasks.ButtonPressed(_repo(payload), number, check["head_sha"], button, user, delivery)


def _repo(payload: Json) -> Repo:
    return payloads.repo_of(payload["repository"], (payload.get("installation") or {}).get("id"))
