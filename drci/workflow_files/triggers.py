"""Whether a workflow starts for a pull request."""

from collections.abc import Sequence
from dataclasses import dataclass

from drci.workflow_files.declared import Change, Start
from drci.workflow_files.document import Value, items, table, text
from drci.workflow_files.filters import Filter, filter_in

# GitHub's path filters see only so many files of a diff, and which ones is not documented.
MAX_FILES = 300
COPIES = "pull-request"

_PULL_EVENTS = ("pull_request", "pull_request_target")
_FIRST_HEAD_TYPES = frozenset({"opened", "reopened", "ready_for_review"})


@dataclass(frozen=True)
class Trigger:
    event: str
    types: frozenset[str]
    branches: Filter | None
    paths: Filter | None
    only_tags: bool

    @property
    def reads_paths(self) -> bool:
        return self.paths is not None and self.event in (*_PULL_EVENTS, "push")

    def admits_branch(self, branch: str) -> bool | None:
        return self.branches is None or self.branches.admits_any([branch])

    def admits_files(self, files: Sequence[str] | None) -> bool | None:
        if self.paths is None:
            return True
        if files is None or len(files) > MAX_FILES:
            return None
        return self.paths.admits_any(files)


def triggers_in(on: Value) -> tuple[Trigger, ...]:
    events = on if isinstance(on, dict) else dict.fromkeys(map(text, items(on)))
    return tuple(_trigger(event, settings) for event, settings in events.items() if event)


def start_for(triggers: Sequence[Trigger], change: Change) -> Start:
    starts = {Start.NOT_BY_ITSELF}
    for trigger in triggers:
        if trigger.event in _PULL_EVENTS:
            starts.add(_on_pull(trigger, change))
        elif trigger.event == "push" and not trigger.only_tags:
            starts |= {_on_push(trigger, change), _on_copy(trigger, change)}
    return next(start for start in Start if start in starts)


def _trigger(event: str, value: Value) -> Trigger:
    settings = table(value)
    branches = filter_in(settings, "branches")
    return Trigger(
        event,
        frozenset(map(text, items(settings.get("types")))),
        branches,
        filter_in(settings, "paths"),
        only_tags=branches is None and filter_in(settings, "tags") is not None,
    )


def _on_pull(trigger: Trigger, change: Change) -> Start:
    if not trigger.types or "synchronize" in trigger.types:
        start = Start.BY_ITSELF
    elif trigger.types & _FIRST_HEAD_TYPES:
        start = Start.PERHAPS
    else:
        return Start.NOT_BY_ITSELF
    return _if_admitted(
        start, trigger.admits_branch(change.base_branch), trigger.admits_files(change.files)
    )


def _on_push(trigger: Trigger, change: Change) -> Start:
    branch = trigger.admits_branch(change.head_branch)
    if change.from_fork or branch is False:
        return Start.NOT_BY_ITSELF
    # A push is filtered by its own files, which may be few of the pull request's.
    start = Start.PERHAPS if trigger.paths else Start.BY_ITSELF
    return _if_admitted(start, branch, trigger.admits_files(change.files))


def _on_copy(trigger: Trigger, change: Change) -> Start:
    branches = trigger.branches
    if branches is None or branches.ignores:
        return Start.NOT_BY_ITSELF
    named = any(pattern.startswith(COPIES) for pattern in branches.patterns)
    branch = named and trigger.admits_branch(f"{COPIES}/{change.number}")
    if branch is False:
        return Start.NOT_BY_ITSELF
    return _if_admitted(Start.BY_COPY, branch, trigger.admits_files(change.files))


def _if_admitted(start: Start, *answers: bool | None) -> Start:
    if False in answers:
        return Start.FILTERED_OUT
    return Start.PERHAPS if None in answers else start
