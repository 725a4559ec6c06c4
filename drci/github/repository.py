"""One repository's pull requests, commits, comments and checks."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from drci.github import payloads
from drci.github.api import Api, Json, retry_briefly
from drci.github.errors import NotFoundError, RefusedError
from drci.github.issues import Issues
from drci.github.payloads import CHECK_NAME, Comment, Divergence
from drci.github.workflows import Workflows
from drci.model import Commit, Landing, Pull, Repo


@dataclass(frozen=True)
class Blob:
    path: str
    sha: str
    size: int


class Repository:
    def __init__(self, api: Api, repo: Repo) -> None:
        self.api = api
        self.repo = repo
        self.path = f"/repos/{repo.name}"
        self.issues = Issues(api, self.path)
        self.workflows = Workflows(api, self.path)

    def file(self, path: str, branch: str | None = None) -> bytes | None:
        """Of the default branch, unless another is given."""
        found = self._contents(path, branch)
        return base64.b64decode(found["content"]) if isinstance(found, dict) else None

    def folder(self, path: str, branch: str) -> tuple[Blob, ...]:
        found = self._contents(path, branch)
        files = (
            each for each in (found if isinstance(found, list) else ()) if each["type"] == "file"
        )
        return tuple(Blob(each["path"], each["sha"], each["size"]) for each in files)

    def _contents(self, path: str, branch: str | None) -> Json | list[Json] | None:
        with suppress(NotFoundError):
            ref = {"ref": branch} if branch else {}
            found: Json | list[Json] = self.api.get(f"{self.path}/contents/{quote(path)}", **ref)
            return found
        return None

    def required_checks(self, branch: str) -> tuple[str, ...]:
        """By branch protection and by rulesets, except our own. Not every plan has either."""
        names: list[str] = []
        with suppress(RefusedError):
            protection = self.api.get(f"{self.path}/branches/{quote(branch)}").get("protection")
            checks = (protection or {}).get("required_status_checks") or {}
            names += checks.get("contexts", ()) if checks.get("enforcement_level") != "off" else ()
        with suppress(RefusedError):
            for rule in self.api.pages(f"{self.path}/rules/branches/{quote(branch)}"):
                wanted = (rule.get("parameters") or {}).get("required_status_checks", ())
                names += (check["context"] for check in wanted)
        return tuple(name for name in dict.fromkeys(names) if name != CHECK_NAME)

    def has_check(self, sha: str, name: str) -> bool:
        """Whether a check run or a status of that name has ended on the commit."""
        path = f"{self.path}/commits/{sha}"
        with suppress(RefusedError):
            checks = self.api.pages(f"{path}/check-runs", "check_runs", check_name=name)
            if any(check["status"] == "completed" for check in checks):
                return True
        statuses = self.api.pages(f"{path}/status", "statuses")
        return any(each["context"] == name and each["state"] != "pending" for each in statuses)

    def count_ended_checks(self, sha: str) -> int | None:
        """Each Actions job is one. None if the token may not read them."""
        path = f"{self.path}/commits/{sha}/check-runs"
        with suppress(RefusedError):
            found = self.api.get(path, status="completed", filter="all", per_page=1)
            return int(found["total_count"])
        return None

    def tree_of(self, sha: str) -> str | None:
        commit = self._commit(sha)
        return str(commit["commit"]["tree"]["sha"]) if commit else None

    def parents_of(self, sha: str) -> tuple[str, ...]:
        return tuple(parent["sha"] for parent in self._commit(sha).get("parents", ()))

    def commit_called(self, start: str) -> str | None:
        """The whole SHA. GitHub would also answer for a branch of that name."""
        sha = str(self._commit(start).get("sha", ""))
        return sha if sha.startswith(start) else None

    def _commit(self, sha: str) -> Json:
        with suppress(RefusedError):
            return dict(self.api.get(f"{self.path}/commits/{quote(sha)}", per_page=1))
        return {}

    def pull_that_landed(self, sha: str, branch: str) -> int | None:
        """The one that was merged as this commit, or else that brought it along by a rebase."""
        with suppress(RefusedError):
            pulls = map(payloads.pull_of, self.api.pages(f"{self.path}/commits/{sha}/pulls"))
            merged = [pull for pull in pulls if pull.merged_as]
            own = (pull.number for pull in merged if pull.merged_as == sha)
            along = (pull.number for pull in merged if pull.base_branch == branch)
            return next(own, None) or min(along, default=None)
        return None

    def role(self, user: str) -> str:
        """One of admin, write, triage, read and none."""
        try:
            found = self.api.get(f"{self.path}/collaborators/{quote(user)}/permission")
        except NotFoundError:
            return "none"
        return "triage" if found.get("role_name") == "triage" else str(found["permission"])

    def is_open_issue(self, number: int) -> bool:
        issue = self.issues.get(number)
        return bool(issue and issue.is_open)

    def pull(self, number: int) -> tuple[Repo, Pull]:
        """The pull request, and the repository as it is called now."""
        found = self.api.get(f"{self.path}/pulls/{number}")
        repo = payloads.repo_of(found["base"]["repo"], self.repo.installation_id)
        return repo, payloads.pull_of(found)

    def last_push(self, number: int) -> tuple[str, datetime | None]:
        """A pull request's head, and when anything was last pushed to the head's repository."""
        head = self.api.get(f"{self.path}/pulls/{number}")["head"]
        return head["sha"], payloads.optional_time_of((head["repo"] or {}).get("pushed_at"))

    def open_pulls(self, **query: str) -> Iterator[tuple[Pull, datetime]]:
        """Each with the time of its last change, newest first."""
        order = {"state": "open", "sort": "updated", "direction": "desc"}
        for pull in self.api.pages(f"{self.path}/pulls", None, **order, **query):
            yield payloads.pull_of(pull), payloads.time_of(pull["updated_at"])

    def pull_files(self, number: int) -> dict[str, str]:
        """What happened to each file: added, modified, removed and so on."""
        files = list(self.api.pages(f"{self.path}/pulls/{number}/files"))
        renamed = {
            each["previous_filename"]: "removed" for each in files if each["status"] == "renamed"
        }
        return renamed | {file["filename"]: file["status"] for file in files}

    def pull_patches(self, number: int) -> dict[str, str]:
        """The hunks of each file. GitHub gives none for a binary file or a very large diff."""
        files = self.api.pages(f"{self.path}/pulls/{number}/files")
        return {file["filename"]: file["patch"] for file in files if file.get("patch")}

    def tip(self, branch: str) -> str:
        return str(self.api.get(f"{self.path}/branches/{quote(branch)}")["commit"]["sha"])

    def history(self, ref: str) -> tuple[Commit, ...]:
        """The commit and its nearest ancestors, newest first."""
        commits = self.api.get(f"{self.path}/commits", sha=ref, per_page=100)
        return tuple(
            payloads.commit_of(commit["sha"], commit["commit"]["message"], self.repo.name)
            for commit in commits
        )

    def lineage(self, branch: str) -> Iterator[Landing]:
        """The branch's tip and its first parents, newest first."""
        return payloads.landings_in(
            self.api.pages(f"{self.path}/commits", None, sha=branch), self.repo.name
        )

    def compare(self, base: str, head: str) -> Divergence:
        found = self.api.get(f"{self.path}/compare/{quote(base)}...{quote(head)}", per_page=1)
        names = ("filename", "previous_filename")
        files = tuple(
            file[key] for file in found.get("files") or () for key in names if key in file
        )
        return Divergence(found["merge_base_commit"]["sha"], found["ahead_by"], files)

    def comments(self, number: int) -> Iterator[Comment]:
        return map(payloads.comment_of, self.api.pages(f"{self.path}/issues/{number}/comments"))

    def post_comment(self, number: int, body: str) -> int:
        posted = self.api.write("POST", f"{self.path}/issues/{number}/comments", {"body": body})
        return int(posted["id"])

    def edit_comment(self, comment_id: int, body: str) -> None:
        self.api.write("PATCH", f"{self.path}/issues/comments/{comment_id}", {"body": body})

    def delete_comment(self, comment_id: int) -> None:
        with suppress(NotFoundError):
            self.api.write("DELETE", f"{self.path}/issues/comments/{comment_id}")

    def react(self, comment_id: int, reaction: str) -> None:
        path = f"{self.path}/issues/comments/{comment_id}/reactions"
        with suppress(NotFoundError):
            retry_briefly(self.api.write)("POST", path, {"content": reaction})

    def own_check(self, sha: str, external_id: str, login: str) -> tuple[int, bool] | None:
        """The id of our newest check run on a commit, and whether it is completed."""
        ours = self._own_checks(sha, CHECK_NAME, external_id, login)
        return (ours[0]["id"], ours[0]["status"] == "completed") if ours else None

    def own_check_texts(self, sha: str, name: str, external_id: str, login: str) -> Iterator[str]:
        """Newest first."""
        for check in self._own_checks(sha, name, external_id, login):
            yield check["output"]["text"] or ""

    def _own_checks(self, sha: str, name: str, external_id: str, login: str) -> list[Json]:
        path = f"{self.path}/commits/{sha}/check-runs"
        ours = (
            check
            for check in self.api.pages(path, "check_runs", check_name=name, filter="all")
            if check["external_id"] == external_id and f"{check['app']['slug']}[bot]" == login
        )
        return sorted(ours, key=lambda check: -check["id"])

    def annotated_lines(self, check_id: int) -> tuple[str, ...]:
        found = self.api.pages(f"{self.path}/check-runs/{check_id}/annotations")
        return tuple(f"{each['path']}:{each['start_line']}" for each in found)

    def check_text(self, sha: str) -> str | None:
        """That of the newest check run with our name, whoever wrote it."""
        path = f"{self.path}/commits/{sha}/check-runs"
        checks = self.api.pages(path, "check_runs", check_name=CHECK_NAME)
        newest = max(checks, key=lambda check: check["id"], default=None)
        return None if newest is None else newest["output"]["text"] or ""

    def create_check(self, sha: str, fields: Json) -> int:
        body = {"name": CHECK_NAME, "head_sha": sha, **fields}
        return int(self.api.write("POST", f"{self.path}/check-runs", body)["id"])

    def edit_check(self, check_id: int, fields: Json) -> None:
        self.api.write("PATCH", f"{self.path}/check-runs/{check_id}", fields)
