"""The jobs that one entry of a workflow's `jobs` stands for."""

import itertools

from tests.fake_github.story.expressions import evaluate


def _cells(matrix, context):
    """Each cell as the values that name it, and all of its values."""
    axes = {name: evaluate(values, context) for name, values in matrix.items()}
    included, excluded = axes.pop("include", []), axes.pop("exclude", [])
    rows = itertools.product(*axes.values()) if axes else []
    crossed = [dict(zip(axes, row, strict=True)) for row in rows]
    kept = [cell for cell in crossed if not any(out.items() <= cell.items() for out in excluded)]
    cells, added = [(cell, dict(cell)) for cell in kept], []
    for entry in included:
        fitting = [
            values
            for own, values in cells
            if all(own.get(axis, value) == value for axis, value in entry.items())
        ]
        for values in fitting:
            values.update(entry)
        if not fitting:
            added.append((entry, entry))
    return cells + added or [({}, {})]


def legs(key, job, context):
    """Each one's name, and the context in which its expressions are read."""
    matrix = evaluate(job.get("strategy", {}).get("matrix", {}), context) or {}
    for naming, values in _cells(matrix, context):
        name, inner = job.get("name", key), {**context, "matrix": values}
        if naming and "matrix." not in name:
            name += f" ({', '.join(map(str, naming.values()))})"
        yield str(evaluate(name, inner)), inner
