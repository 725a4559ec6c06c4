"""A suite's cells as a table: its last axis across, the others down."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from drci.arrange import as_people_sort
from drci.model import Job

Axes = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Grid:
    suite: str
    rows: Sequence[Axes]
    columns: Sequence[Axes]
    jobs: Mapping[Axes, Job]
    """By row + column. A cell that was not asked for is missing."""


def grids(jobs: Iterable[Job]) -> list[Grid]:
    by_suite: dict[str, dict[Axes, Job]] = defaultdict(dict)
    for job in jobs:
        if job.cell:
            by_suite[job.cell.suite][job.cell.axes] = job
    return [
        Grid(suite, _in_order(a[:-1] for a in cells), _in_order(a[-1:] for a in cells), cells)
        for suite, cells in by_suite.items()
    ]


def _in_order(points: Iterable[Axes]) -> list[Axes]:
    return sorted(set(points), key=lambda axes: [(a, as_people_sort(v)) for a, v in axes])
