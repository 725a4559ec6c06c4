"""The legs of a matrix, built in the way that GitHub builds them."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from drci.workflow_files.document import Table, Value, items, scalars, table
from drci.workflow_files.expressions import member, same


class Leg(NamedTuple):
    values: Table
    suffix: str
    """What follows the job's name. Values that `include` adds to a leg are not in it."""


def legs_of(matrix: Value, most: int) -> list[Leg] | None:
    """None when the legs are only known once the workflow runs, or may be more than `most`."""
    axes = dict(table(matrix))
    include, exclude = (items(axes.pop(key, None)) for key in ("include", "exclude"))
    vectors = [vector for vector in axes.values() if isinstance(vector, list)]
    if (
        not (axes or include)
        or len(vectors) != len(axes)
        or not all(isinstance(entry, dict) for entry in (*include, *exclude))
        or prod(map(len, vectors)) + len(include) > most
        or _selects_by_expression(axes, include, exclude)
    ):
        return None
    crossed = (dict(zip(axes, values, strict=True)) for values in product(*vectors) if values)
    kept = [leg for leg in crossed if not any(_fits(leg, entry) for entry in exclude)]
    return list(_with_included(kept, [_divided(table(entry), axes) for entry in include]))


def _selects_by_expression(axes: Table, include: list[Value], exclude: list[Value]) -> bool:
    """An expression in `exclude` only takes legs away, so it does no harm."""
    selecting = [table(entry).get(key) for entry in include for key in axes] if axes else []
    keys = [key for entry in (axes, *include, *exclude) for key in table(entry)]
    chosen_among = axes if any(value is not None for value in selecting) else None
    return any("${{" in value for value in (*keys, *scalars([selecting, chosen_among])))


def _divided(entry: Table, axes: Table) -> tuple[Table, Table]:
    """The values of an `include` entry that select legs, and those that it adds to them."""
    return (
        {key: value for key, value in entry.items() if key in axes},
        {key: value for key, value in entry.items() if key not in axes},
    )


def _with_included(crossed: list[Table], include: list[tuple[Table, Table]]) -> Iterator[Leg]:
    for leg in crossed:
        values = dict(leg)
        for selector, added in include:
            if _fits(leg, selector):
                values |= added
        yield Leg(values, _suffix(leg))
    for selector, added in include:
        if not any(_fits(leg, selector) for leg in crossed):
            yield Leg(selector | added, _suffix(selector | added))


def _fits(value: Value, selector: Value) -> bool:
    if isinstance(selector, dict):
        return all(_fits(member(value, key), inner) for key, inner in selector.items())
    if isinstance(selector, list):
        given = items(value)
        return len(given) >= len(selector) and all(map(_fits, given, selector))
    return same(value, selector)


def _suffix(values: Table) -> str:
    shown = ", ".join(scalars(values))
    return f" ({shown})" if shown else ""
