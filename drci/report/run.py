"""What `drci run` found, as terminal text and JSON."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from drci.model import Cell, Job, Status
from drci.report.layout import report_of_jobs
from drci.report.not_run import NotRun
from drci.report.terminal import printable
from drci.report.triage import SCHEMA, failure_json, failure_text

CELLS_SHOWN = 10
STATUS_WORDS = {Status.PASSED: "passed", Status.FAILED: "FAILED", Status.NOT_RUN: "not run"}


def as_reported(job: Job) -> Job:
    """To the reader of a run, a cancelled cell is one more that was not run."""
    if job.status in STATUS_WORDS:
        return job
    return replace(job, status=Status.NOT_RUN, not_run_because=NotRun.CANCELLED.text())


def cell_line(job: Job, width: int = 0) -> str:
    """`passed   compression dtype=fp16 ranks=2  3.1 s, gloo, ran on CPU`"""
    notes = []
    if job.not_run_because:
        notes.append(job.not_run_because.en)
    elif job.started_at and job.finished_at:
        notes.append(f"{(job.finished_at - job.started_at).total_seconds():.1f} s")
    notes += [
        job.backend or "",
        "ran on CPU" if job.on_cpu else "",
        f"{job.gpus} GPU{'s' * (job.gpus > 1)}" if job.gpus and not job.on_cpu else "",
        f"passed on a retry: {', '.join(job.flaky_tests[:3])}" if job.flaky_tests else "",
    ]
    said = ", ".join(filter(None, notes))
    return printable(f"{STATUS_WORDS[job.status]:8} {job.name:{width}}  {said}".rstrip())


def run_text(jobs: Sequence[Job], logs: Mapping[str, Path], language: str = "en") -> str:
    """The cells, then one entry for each cause, then the count. `logs` is by job key."""
    width = max(len(job.name) for job in jobs)
    paragraphs = ["\n".join(cell_line(job, width) for job in jobs)]
    for entry in report_of_jobs(jobs).entries:
        paragraphs.append(f"{failure_text(entry.failure, language)}\n{_where(entry.jobs, logs)}")
    for job in jobs:
        if job.status is Status.FAILED and not job.failures:
            paragraphs.append(f"The log could not be diagnosed\n{_where([job], logs)}")
    paragraphs.append(f"{_count(jobs)}\nLogs: {logs[jobs[0].key].parent}")
    return "\n\n".join(paragraphs)


def run_json(jobs: Sequence[Job], logs: Mapping[str, Path]) -> str:
    cells = [
        {
            "name": job.name,
            "status": job.status.value,
            "backend": job.backend,
            "failures": [failure_json(failure) for failure in job.failures],
            "flaky_tests": list(job.flaky_tests),
            "on_cpu": job.on_cpu,
            "gpus": job.gpus,
            "reason": job.not_run_because.en if job.not_run_because else None,
            "log": str(logs[job.key].absolute()),
        }
        for job in jobs
    ]
    return json.dumps({"schema": SCHEMA, "cells": cells})


def list_json(cells: Sequence[Cell]) -> str:
    return json.dumps({"schema": SCHEMA, "cells": [{"name": cell.name} for cell in cells]})


def _where(failed: Sequence[Job], logs: Mapping[str, Path]) -> str:
    lines = [f"  cell: {job.name}" for job in failed[:CELLS_SHOWN]]
    if len(failed) > CELLS_SHOWN:
        lines.append(f"  and {len(failed) - CELLS_SHOWN} more")
    lines.append(f"  log: {logs[failed[0].key]}")
    lines.append(f"  reproduce: drci run {shlex.join(failed[0].name.split())}")
    return "\n".join(map(printable, lines))


def _count(jobs: Sequence[Job]) -> str:
    statuses = Counter(job.status for job in jobs)
    counts = [f"{statuses[s]} {word.lower()}" for s, word in STATUS_WORDS.items() if statuses[s]]
    backends = sorted({job.backend for job in jobs if job.backend})
    on_cpu = sum(job.on_cpu for job in jobs)
    parts = [
        ", ".join(counts),
        f"backend: {', '.join(backends)}" if backends else "",
        f"{on_cpu} ran on CPU" if on_cpu else "",
    ]
    return "; ".join(filter(None, parts))
