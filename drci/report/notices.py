"""The short comments beside the summary: a greeting, a stale reminder, and replies to commands."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from drci.model import Origin, Pull, Staleness, Summary
from drci.report.style import Style

GREETING_MARKER = "<!-- drci:greeting -->"
REMINDER_PREFIX = "<!-- drci:reminder "


class ReplyKind(StrEnum):
    """Each is a phrase named `reply_KIND`. A docstring lists the values that it shows."""

    HELP = auto()
    UNKNOWN_WORD = auto()
    """word, nearest, valid (separated by commas or spaces)"""
    NOTHING_SELECTED = auto()
    NO_SUITES = auto()
    CONFIG_INVALID = auto()
    """error"""
    NO_EXECUTOR = auto()
    NO_SANDBOX = auto()
    NO_CELL_WORKFLOW = auto()
    """workflow"""
    PULL_CONFLICTS = auto()
    NOTHING_TO_RERUN = auto()
    NOTHING_TO_CANCEL = auto()
    UNKNOWN_JOB = auto()
    """word, nearest"""
    UNKNOWN_FINDING = auto()
    """word, valid"""
    CANNOT_WAIVE = auto()
    ISSUE_NOT_OPEN = auto()
    """issue"""
    NOT_A_CELL = auto()
    BUDGET_SPENT = auto()
    """needed, left (GPU minutes)"""
    COMPARE_OVER_BUDGET = auto()
    """needed, left"""
    ALREADY_COMPARING = auto()
    NOT_BROKEN_ON_BASE = auto()
    """branch"""
    NO_CELL_TO_BISECT = auto()
    """Those of `values_of_origin`, where there is one. So do the next two."""
    CULPRIT_KNOWN = auto()
    BISECT_ENDED = auto()
    """state, runs, needed, left"""
    ALREADY_BISECTING = auto()
    ALREADY_RUNNING = auto()
    TOO_OLD = auto()
    TOO_MANY_ATTEMPTS = auto()
    NEEDS_STATE = auto()
    """command"""
    BUDGET_NEEDS_STATE = auto()
    CANNOT_WAIT = auto()
    NEEDS_BRANCH_UPDATE = auto()
    NEEDS_FRESH_RUN = auto()
    GITHUB_REFUSED = auto()
    """message"""

    # The values of drci_rerun.Refusal. Those about the head show `sha`, the whole of it.
    NEEDS_WRITE_ACCESS = auto()
    NEEDS_AUTHOR_OR_WRITE_ACCESS = auto()
    NOT_APPROVED = auto()
    HEAD_MOVED = auto()
    NOT_THE_HEAD = auto()
    NEEDS_FULL_SHA = auto()
    CLOSED = auto()

    # The classes of drci_rerun.Mistake, with their fields as values.
    MISSPELLED = auto()
    """word, nearest"""
    BAD_ARGUMENTS = auto()
    """usage, given"""


@dataclass(frozen=True)
class Reply:
    kind: ReplyKind
    values: Mapping[str, str] = field(default_factory=dict)
    """Strangers' text. A reply leaves out the words about a value that is missing."""


def values_of_origin(branch: str, origin: Origin) -> dict[str, str]:
    culprit = origin.culprit
    return {
        "branch": branch,
        "culprit": (f"#{culprit.pull}" if culprit.pull else culprit.sha[:7]) if culprit else "",
        "first_bad": origin.first_bad,
        "last_good": origin.last_good or "",
        "commits": str(origin.count),
        "pulls": " ".join(f"#{number}" for number in origin.pulls),
    }


def reminder_marker(sha: str) -> str:
    return f"{REMINDER_PREFIX}{sha} -->"


def reply_marker(comment_id: int) -> str:
    return f"<!-- drci:reply {comment_id} -->"


def render_greeting(style: Style, suites: Iterable[str], merged: Summary | None = None) -> str:
    """`suites` are the names of the repository's suites. `merged` adds the closing line."""
    texts = style.render("greeting.md.j2", suites=list(suites), summary=merged)
    return _notice(GREETING_MARKER, texts)


def render_reminder(
    staleness: Staleness, pull: Pull, style: Style, has_suites: bool, held: bool
) -> str:
    texts = style.render(
        "reminder.md.j2", staleness=staleness, pull=pull, has_suites=has_suites, held=held
    )
    return _notice(reminder_marker(pull.head_sha), texts)


def render_reply(comment_id: int, reply: Reply, style: Style, to: str = "") -> str:
    """`to` is the login of whoever asked, by GitHub's word."""
    given = defaultdict(str, {key: str(value or "") for key, value in reply.values.items()})
    texts = style.render("reply.md.j2", kind=reply.kind, given=given)
    mention = f"@{to} " if re.fullmatch(r"[A-Za-z0-9][\w-]*", to) else ""
    return _notice(reply_marker(comment_id), [mention + texts[0], *texts[1:]])


def _notice(marker: str, texts: list[str]) -> str:
    return marker + "\n" + "\n\n".join(texts)
