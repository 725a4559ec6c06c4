"""Keep the default branch's commits, config and workflows, for those who may not ask GitHub."""

import base64
from collections.abc import Collection
from contextlib import suppress

from drci.bot.evidence.setup import workflows_of
from drci.bot.jobs import lineage
from drci.bot.notes import (
    CONFIG_FILE,
    KEPT_SETUP,
    LINEAGE,
    WORKFLOW_FILE,
    WORKFLOW_FILES,
    KeptSetup,
)
from drci.bot.scope import Scope
from drci.config import CONFIG_PATH, Config, parse_config
from drci.github.errors import RefusedError
from drci.model import UserError
from drci.store import RepoStore
from drci.verdict.setup import Setup
from drci.workflow_files import FOLDER, Change, read_workflows


def kept_setup(data: RepoStore, name: str) -> Setup:
    kept = data.notes.get(KEPT_SETUP, name) or KeptSetup(data.notes.get(CONFIG_FILE) or "", (), {})
    config = Config()
    with suppress(UserError):
        config = parse_config(base64.b64decode(kept.config))
    texts = {blob.path: data.notes.get(WORKFLOW_FILE, blob.sha) for blob in kept.workflows}
    workflows = read_workflows({path: base64.b64decode(t) for path, t in texts.items() if t})
    change = Change(0, name, name, from_fork=False, files=())
    return Setup(change, config, workflows, unread=texts.keys() - workflows.keys())


def renew(scope: Scope) -> None:
    """While nothing is pushed, this asks GitHub only for what was never kept."""
    notes, branch = scope.data.notes, scope.repo.default_branch
    if not (kept := notes.get(KEPT_SETUP, branch)):
        return keep_up(scope, ())
    files = (WORKFLOW_FILE.key(blob.sha) for blob in kept.workflows)
    return notes.renew([LINEAGE.key(branch), KEPT_SETUP.key(branch), *files])


def keep_up(scope: Scope, changed: Collection[str] | None) -> None:
    """`changed` are the files of a push to the default branch, or None when any may be."""
    # An empty repository has no commits to list, and a branch may have been renamed.
    with suppress(RefusedError):
        lineage.follow(scope, scope.repo.default_branch)
        _keep_setup(scope, changed)


def _keep_setup(scope: Scope, changed: Collection[str] | None) -> None:
    notes, branch = scope.data.notes, scope.repo.default_branch
    kept = notes.get(KEPT_SETUP, branch)
    paths = {blob.path for blob in kept.workflows} if kept else set()
    touched = paths if changed is None else {path for path in changed if path.startswith(FOLDER)}
    if not kept or touched or changed is None or CONFIG_PATH in changed:
        workflows_of(scope, branch)
        if (blobs := notes.get(WORKFLOW_FILES, branch)) is None:
            return
        changed_at = (kept.changed_at if kept else {}) | dict.fromkeys(touched, scope.bot.now())
        config = base64.b64encode(scope.github.file(CONFIG_PATH) or b"").decode()
        kept = KeptSetup(config, blobs, changed_at)
    notes.put(KEPT_SETUP, branch, kept)
