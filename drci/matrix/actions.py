"""Runs cells on the team's own runners, through `examples/drci-cell.yml`."""

import math
import re
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

from drci.config import Suite
from drci.github.errors import RefusedError
from drci.matrix.cells import command_for, threads_for
from drci.matrix.executor import Assignment, Executor, Ticket
from drci.matrix.order import Outcome
from drci.model import Cell, Status
from drci.report.not_run import NotRun

if TYPE_CHECKING:
    from drci.settings import Settings

WORKFLOW = "drci-cell.yml"
WORKFLOW_PATH = f".github/workflows/{WORKFLOW}"
TITLE = re.compile(
    r"drci (?P<suite>[^\s=|]+)(?P<axes>(?: [^\s=|]+=[^\s|]*)*) \|"
    r"(?: #(?P<pull>[0-9]{1,10}))?(?: (?P<head>[0-9a-f]+) into)?"
    r" (?P<branch>[^\s|]*)@(?P<base>[0-9a-f]+) \| (?P<id>[^\s|]+)(?P<experiment> experiment)?"
)


class ActionsExecutor(Executor):
    """A run's title holds its ticket, by which the run is known again when it reports."""

    workflow = WORKFLOW_PATH

    @classmethod
    def for_service(cls, settings: "Settings") -> Self:
        return cls()

    def carry_out(self, assignment: Assignment) -> Outcome:
        github = assignment.github
        inputs = dispatch_inputs(assignment.ticket, assignment.order.suite)
        assignment.before_dispatch()
        try:
            github.workflows.dispatch(WORKFLOW, github.repo.default_branch, inputs)
        except RefusedError as error:
            reason = NotRun.DISPATCH_REFUSED.text(message=error.message)
            return Outcome(Status.NOT_RUN, not_run_because=reason)
        return Outcome(Status.RUNNING)


def dispatch_inputs(ticket: Ticket, suite: Suite) -> dict[str, str]:
    """Ten, which is the most that GitHub Enterprise Server takes."""
    return {
        "title": _title(ticket),
        "base": ticket.base,
        "head": ticket.head or "",
        "command": command_for(ticket.cell, suite),
        "gpus": str(suite.gpus_for(ticket.cell.axes)),
        "cpu_fallback": str(suite.cpu_fallback).lower(),
        "threads": str(threads_for(ticket.cell, suite)),
        "timeout": str(math.ceil(suite.timeout)),
        "silence_timeout": str(math.ceil(suite.silence_timeout)),
        "python_path": ":".join(folder or "." for folder in suite.python_path),
    }


def read_title(display_title: str) -> Ticket | None:
    """Only for `workflow_dispatch` runs of WORKFLOW: anyone can give a pull request this title."""
    if not (found := TITLE.fullmatch(display_title)):
        return None
    settings = (word.partition("=") for word in found["axes"].split())
    return Ticket(
        id=unquote(found["id"]),
        cell=Cell(found["suite"], tuple((axis, unquote(value)) for axis, _, value in settings)),
        pull=int(found["pull"]) if found["pull"] else None,
        head=found["head"],
        base=found["base"],
        branch=unquote(found["branch"]),
        experiment=bool(found["experiment"]),
    )


def _title(ticket: Ticket) -> str:
    """`drci compression dtype=fp16 | #12 <head> into main@<base> | <id>`"""
    words = [
        *("drci", ticket.cell.suite),
        *(f"{axis}={_escape(value)}" for axis, value in ticket.cell.axes),
        "|",
        *([f"#{ticket.pull}"] if ticket.pull is not None else []),
        *([ticket.head, "into"] if ticket.head else []),
        *(f"{_escape(ticket.branch)}@{ticket.base}", "|", _escape(ticket.id)),
        *(["experiment"] if ticket.experiment else []),
    ]
    return " ".join(words)


def _escape(text: str) -> str:
    return re.sub(r"[^\w./+,:=-]", lambda odd: "%" + odd[0].encode().hex("%"), text)
