"""What is broken on a branch, going by what drci last read of its commits, config and workflows."""

import base64
from contextlib import suppress
from dataclasses import replace
from functools import partial

from drci.bot.notes import CONFIG_FILE, LANDED_PULL, LINEAGE, SKIM, WORKFLOW_FILE, WORKFLOW_FILES
from drci.config import Config, parse_config
from drci.history.branch import Branch
from drci.history.breakages import Breakage, breakages
from drci.model import Job, Origin, Status, UserError
from drci.store import RepoStore
from drci.verdict.setup import Setup
from drci.workflow_files import Change, read_workflows


def broken_on(data: RepoStore, name: str) -> list[Breakage]:
    """It asks GitHub nothing, and writes nothing."""
    # A push drops these two notes, so an old one is still the best that is known.
    blobs = data.notes.get(replace(WORKFLOW_FILES, lasts=None), name)
    config = Config()
    with suppress(UserError):
        config = parse_config(
            base64.b64decode(data.notes.get(replace(CONFIG_FILE, lasts=None)) or "")
        )
    texts = {blob.path: data.notes.get(WORKFLOW_FILE, blob.sha) for blob in blobs or ()}
    workflows = read_workflows({path: base64.b64decode(t) for path, t in texts.items() if t})
    change = Change(0, name, name, from_fork=False, files=())
    setup = Setup(change, config, workflows, unread=texts.keys() - workflows.keys())
    found = breakages(stored_branch(data, name), setup, knows_files=bool(blobs))
    return [replace(each, origin=with_known_pull(data, each.origin)) for each in found]


def stored_branch(data: RepoStore, name: str) -> Branch:
    lineage = data.notes.get(LINEAGE, name) or ()
    return Branch(data, name, lineage, is_empty_pass=partial(is_empty_pass, data))


def is_empty_pass(data: RepoStore, job: Job) -> bool:
    """Known only where a verdict has had its log skimmed."""
    skim = data.notes.get(SKIM, job.key) if job.status is Status.PASSED else None
    return skim is not None and skim.no_tests is not None


def with_known_pull(data: RepoStore, origin: Origin) -> Origin:
    """The message of a commit that was rebased onto the branch names no pull request."""
    if not origin.suspects or origin.suspects[0].pull:
        return origin
    first_bad, *others = origin.suspects
    pull = data.notes.get(LANDED_PULL, first_bad.sha) or None
    return replace(origin, suspects=(replace(first_bad, pull=pull), *others))
