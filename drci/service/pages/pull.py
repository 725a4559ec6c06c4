"""The open pull requests, and the page of one: its findings and its matrix."""

from math import ceil

from fastapi import Response

from drci.model import Pull
from drci.report.pages.comment import Comment
from drci.report.pages.grid import grids
from drci.report.pages.judged import entries_by_job
from drci.service.pages.visit import Visit
from drci.store import RepoStore

PULLS_PER_PAGE = 50


def show_all(visit: Visit) -> Response:
    _, data = visit.open_repo()
    count = data.pulls.count_open()
    pages = max(ceil(count / PULLS_PER_PAGE), 1)
    page = min(visit.query_number("page") or 1, pages)
    pulls = with_answers(visit, data, PULLS_PER_PAGE, skip=(page - 1) * PULLS_PER_PAGE)
    return visit.page("pulls.html", pulls=pulls, open_pulls=count, page=page, pages=pages)


def with_answers(
    visit: Visit, data: RepoStore, limit: int, skip: int = 0
) -> list[tuple[Pull, Comment | None]]:
    return [
        (pull, Comment(summary, visit.style) if summary else None)
        for pull, summary in data.pulls.red_first(limit, skip)
    ]


def show(visit: Visit) -> Response:
    _, data = visit.open_repo()
    pull = visit.pull(data)
    summary = data.pulls.summary(pull.number)
    if summary is None:
        return visit.page("pull.html", pull=pull, summary=None)
    comment = Comment(summary, visit.style)
    return visit.page(
        "pull.html",
        pull=pull,
        summary=summary,
        comment=comment,
        report=comment.report,
        blamed=entries_by_job(comment.report.entries),
        grids=grids(summary.jobs),
    )
