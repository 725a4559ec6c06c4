"""What is broken on a branch, going by what drci last read of its commits, config and workflows."""

import base64
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from drci.bot.evidence.setup import workflows_of
from drci.bot.jobs import lineage
from drci.bot.notes import (
    CONFIG_FILE,
    KEPT_SETUP,
    LANDED_PULL,
    LINEAGE,
    SKIM,
    WORKFLOW_FILE,
    WORKFLOW_FILES,
    KeptSetup,
)
from drci.bot.scope import Scope
from drci.config import CONFIG_PATH, Config, parse_config
from drci.github.errors import RefusedError
from drci.history.branch import Branch
from drci.history.breakages import Breakage, breakages
from drci.model import Commit, Job, Origin, Status, UserError
from drci.store import RepoStore
from drci.verdict.setup import Setup
from drci.workflow_files import FOLDER, Change, read_workflows


def broken_on(data: RepoStore, name: str) -> list[Breakage]:
    """It asks GitHub nothing, and writes nothing."""
    kept = data.notes.get(KEPT_SETUP, name)
    changed_at = kept.changed_at if kept else {}
    found = breakages(stored_branch(data, name), kept_setup(data, name), changed_at)
    origins = with_known_pulls(data, [each.origin for each in found])
    return [replace(each, origin=origin) for each, origin in zip(found, origins, strict=True)]


def kept_setup(data: RepoStore, name: str) -> Setup:
    kept = data.notes.get(KEPT_SETUP, name) or KeptSetup(data.notes.get(CONFIG_FILE) or "", (), {})
    config = Config()
    with suppress(UserError):
        config = parse_config(base64.b64decode(kept.config))
    texts = {blob.path: data.notes.get(WORKFLOW_FILE, blob.sha) for blob in kept.workflows}
    workflows = read_workflows({path: base64.b64decode(t) for path, t in texts.items() if t})
    change = Change(0, name, name, from_fork=False, files=())
    return Setup(change, config, workflows, unread=texts.keys() - workflows.keys())


def keep_up(scope: Scope, changed: Collection[str] | None = ()) -> None:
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


def stored_branch(data: RepoStore, name: str, also: Iterable[Job] = ()) -> Branch:
    lineage = data.notes.get(LINEAGE, name) or ()
    return Branch(data, name, lineage, also=also, is_empty_pass=partial(_is_empty_pass, data))


def _is_empty_pass(data: RepoStore, job: Job) -> bool:
    """Known only where a verdict has had its log skimmed."""
    skim = data.notes.get(SKIM, job.key) if job.status is Status.PASSED else None
    return skim is not None and skim.no_tests is not None


def with_known_pulls(data: RepoStore, origins: Sequence[Origin]) -> list[Origin]:
    """The message of a commit that was rebased names no pull request, or another one."""
    merged = data.pulls.merged_as({each.sha for origin in origins for each in origin.suspects})

    def named(commit: Commit, origin: Origin) -> Commit:
        told = data.notes.get(LANDED_PULL, commit.sha) if commit.sha == origin.first_bad else None
        stored = merged[commit.sha].number if commit.sha in merged else None
        return replace(commit, pull=told or stored or commit.pull)

    return [replace(o, suspects=tuple(named(each, o) for each in o.suspects)) for o in origins]
