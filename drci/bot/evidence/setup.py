"""Read how CI is set up on a pull request's base, and which files the pull request changes."""

import base64
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from drci.bot.notes import PULL_CHANGES, REQUIRED_CHECKS, WORKFLOW_FILE, WORKFLOW_FILES
from drci.bot.scope import Scope
from drci.github.errors import RefusedError
from drci.github.repository import Blob
from drci.model import Pull, Run
from drci.verdict.setup import Setup
from drci.workflow_files import FOLDER, MAX_BYTES, Change, Workflow, read_workflows

MOST_FILES_READ = 200
# The Action reads them again for each commit, and has a small quota.
MOST_FILES_READ_WITHOUT_STATE = 25
MOST_CHANGES_LISTED = 3000
# Only the workflow of drci's own Action listens for this one.
OWN_COMMAND = re.compile(rb"""["']/drci["']""")


def load_setup(scope: Scope, pull: Pull, runs: Collection[Run]) -> Setup:
    workflows, unread = workflows_of(scope, scope.evidence_branch(pull), {run.path for run in runs})
    changed = changes_of(scope, pull)
    files = tuple(changed) if changed and len(changed) < MOST_CHANGES_LISTED else None
    change = Change(pull.number, pull.base_branch, pull.head_branch, pull.from_fork, files)
    required = scope.data.notes.remember(
        REQUIRED_CHECKS, pull.base_branch, lambda: scope.github.required_checks(pull.base_branch)
    )
    removed = {
        workflows[path].name: path for path in workflows if (changed or {}).get(path) == "removed"
    }
    for run in runs:
        if run.path not in workflows and (renamed := removed.pop(run.workflow, None)):
            workflows[run.path] = replace(workflows.pop(renamed), path=run.path)
    return Setup(change, scope.config, workflows, unread, changed, required)


def workflows_of(
    scope: Scope, branch: str, first: Collection[str] = ()
) -> tuple[dict[str, Workflow], list[str]]:
    """The branch's workflows by path, and the paths of the files that could not be read."""
    files, unread = _workflow_files(scope, branch, first)
    workflows = read_workflows(files)
    return workflows, [path for path in (*files, *unread) if path not in workflows]


def has_own_answer_to(scope: Scope, command: str) -> bool:
    """A workflow listens to comments, names the command, and is not drci's own Action."""
    files, _ = _workflow_files(scope, scope.repo.default_branch, ())
    listening = (text for text in files.values() if b"issue_comment" in text)
    named = re.compile(rb"(?<![\w./-])%s(?![\w/-])" % re.escape(command.encode()))
    return any(named.search(text) and not OWN_COMMAND.search(text) for text in listening)


def _workflow_files(
    scope: Scope, branch: str, first: Collection[str]
) -> tuple[dict[str, bytes], list[str]]:
    """By path; and the paths of those that are too large, or too many."""
    notes = scope.data.notes
    try:
        listed = notes.remember(WORKFLOW_FILES, branch, lambda: scope.github.folder(FOLDER, branch))
    except RefusedError:
        return {}, []
    blobs = [blob for blob in listed if blob.path.endswith((".yml", ".yaml"))]
    most = MOST_FILES_READ_WITHOUT_STATE if scope.bot.stateless else MOST_FILES_READ
    small = sorted((b for b in blobs if b.size <= MAX_BYTES), key=lambda b: b.path not in first)

    def fetch(blob: Blob) -> str:
        return base64.b64encode(scope.github.file(blob.path, branch) or b"").decode()

    files = {
        blob.path: base64.b64decode(notes.remember(WORKFLOW_FILE, blob.sha, partial(fetch, blob)))
        for blob in small[:most]
    }
    return files, [blob.path for blob in blobs if blob.path not in files]


def changes_of(scope: Scope, pull: Pull) -> dict[str, str] | None:
    """What happens to each file: added, modified, removed and so on. None if GitHub won't say."""
    fetch = partial(scope.github.pull_files, pull.number)
    with suppress(RefusedError):
        return scope.data.notes.remember(PULL_CHANGES, diff_of(pull), fetch)
    return None


def diff_of(pull: Pull) -> str:
    """What a note about the pull request's changes is filed under."""
    return f"{pull.number}:{pull.head_sha}:{pull.base_branch}"
