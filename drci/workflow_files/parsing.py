"""One workflow file by itself, with its calls not yet followed."""

import re
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from drci.workflow_files.declared import Work
from drci.workflow_files.document import Invalid, Table, items, load, table, text
from drci.workflow_files.expressions import is_true, split
from drci.workflow_files.names import Names, names_of
from drci.workflow_files.triggers import Trigger, triggers_in
from drci.workflow_files.work import work_of

MAX_JOBS = 500
# Every job of a reusable workflow repeats the name and the condition of its caller.
MAX_TEXT = 4000
# Shared between the matrices of one file; see `names_of`.
MATRIX_EFFORT = 2_000_000

_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,99}")


@dataclass(frozen=True)
class ParsedJob:
    key: str
    name: str
    names: Names
    work: Work
    needs: tuple[str, ...]
    condition: str
    may_fail: bool
    uses: str


@dataclass(frozen=True)
class ParsedFile:
    name: str
    triggers: tuple[Trigger, ...]
    jobs: tuple[ParsedJob, ...]
    """Each comes after those that it needs."""


@lru_cache(maxsize=512)
def parse(content: bytes) -> ParsedFile | None:
    try:
        workflow = table(load(content))
        triggers, jobs = triggers_in(workflow.get("on")), _jobs(workflow)
    except Invalid:
        return None
    name = text(workflow.get("name")).strip()
    return ParsedFile(name, triggers, jobs) if triggers and jobs else None


def _jobs(workflow: Table) -> tuple[ParsedJob, ...]:
    jobs = {key: table(job) for key, job in table(workflow.get("jobs")).items()}
    if len(jobs) > MAX_JOBS or not all(job and _KEY.fullmatch(key) for key, job in jobs.items()):
        raise Invalid
    needs = _needs(jobs)
    effort = MATRIX_EFFORT // max(1, sum("strategy" in job for job in jobs.values()))
    return tuple(
        ParsedJob(
            key=key,
            name=text(jobs[key].get("name")).strip()[:MAX_TEXT] or key,
            names=names_of(key, jobs[key], effort),
            work=work_of(jobs[key], workflow),
            needs=needs[key],
            condition=_condition(text(jobs[key].get("if")))[:MAX_TEXT],
            may_fail=is_true(jobs[key].get("continue-on-error"), None),
            uses=text(jobs[key].get("uses")),
        )
        for key in _in_order(needs)
    )


def _needs(jobs: dict[str, Table]) -> dict[str, tuple[str, ...]]:
    keys = {key.lower(): key for key in jobs}
    try:
        return {
            key: tuple(dict.fromkeys(keys[text(need).lower()] for need in items(job.get("needs"))))
            for key, job in jobs.items()
        }
    except KeyError as error:
        raise Invalid from error


def _in_order(needs: dict[str, tuple[str, ...]]) -> list[str]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise Invalid from error


def _condition(written: str) -> str:
    """On one line, and without the optional `${{ }}` around it."""
    line = " ".join(written.split())
    parts = split(line)
    return parts[1] if parts[::2] == ["", ""] else line
