"""A suite's cells as a table: one axis across, the others down."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from drci.arrange import as_people_sort
from drci.model import Job

Axes = tuple[tuple[str, str], ...]

COLUMNS_THAT_FIT = 6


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
    return [_grid(suite, cells) for suite, cells in by_suite.items()]


def _grid(suite: str, cells: Mapping[Axes, Job]) -> Grid:
    across = _axis_across(cells)
    rows = {axes: tuple(each for each in axes if each[0] != across) for axes in cells}
    columns = {axes: tuple(each for each in axes if each[0] == across) for axes in cells}
    jobs = {rows[axes] + columns[axes]: job for axes, job in cells.items()}
    return Grid(suite, _in_order(rows.values()), _in_order(columns.values()), jobs)


def _axis_across(points: Iterable[Axes]) -> str | None:
    """The last that fits a phone, or else the shortest. A lone one that is too long goes down."""
    lengths = Counter(axis for axis, _ in dict.fromkeys(each for axes in points for each in axes))
    if len(lengths) == 1 and lengths.total() > COLUMNS_THAT_FIT:
        return None
    return min(reversed(lengths), key=lambda a: max(lengths[a], COLUMNS_THAT_FIT), default=None)


def _in_order(points: Iterable[Axes]) -> list[Axes]:
    return sorted(set(points), key=lambda axes: [(a, as_people_sort(v)) for a, v in axes])
