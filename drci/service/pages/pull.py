"""A pull request's page: its findings and its matrix."""

from fastapi import Response

from drci.report.layout import report_of_pull
from drci.report.pages.grid import grids
from drci.report.pages.html import headline_of, warnings_of
from drci.service.pages.visit import Visit


def show(visit: Visit) -> Response:
    _, data = visit.open_repo()
    pull = visit.pull(data)
    summary = data.pulls.summary(pull.number)
    if summary is None:
        return visit.page("pull.html", pull=pull, summary=None)
    return visit.page(
        "pull.html",
        pull=pull,
        summary=summary,
        report=report_of_pull(summary),
        headline=headline_of(summary, visit.style),
        warnings=warnings_of(summary, visit.style),
        grids=grids(summary.jobs),
        alias=visit.style.alias,
    )
