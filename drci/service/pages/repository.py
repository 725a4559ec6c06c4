"""The list of repositories, and one repository's page for its CI owner."""

from collections.abc import Callable
from datetime import timedelta
from string import ascii_uppercase

from fastapi import Response

from drci.bot.evidence.broken import broken_on, stored_branch
from drci.bot.evidence.period import period_of
from drci.bot.notes import ALERTS, LINEAGE
from drci.history import overview
from drci.history.commit_grid import commit_grid
from drci.history.hindsight import of_stored
from drci.history.troubles import open_issues
from drci.model import Category, TroubleKind
from drci.service.pages.pull import with_answers
from drci.service.pages.visit import Visit
from drci.store import RepoStore

PERIODS, USUAL_PERIOD = (7, 30, 90), 30
ROWS, BREAKAGES_LISTED = 10, 20
NEED_A_GPU = (Category.GPU_OOM, Category.CUDA_ERROR)


def show_all(visit: Visit) -> Response:
    store = visit.site.bot.store
    listed, is_complete = visit.access.listed()
    repos = [
        (repo, store.of(repo.id).pulls.count_open() if is_confirmed else None)
        for repo, is_confirmed in listed
    ]
    return visit.page(
        "home.html",
        repos=sorted(repos, key=lambda each: each[0].name.lower()),
        is_complete=is_complete,
        install_url=visit.site.install_url() if is_complete and not repos else None,
    )


def show(visit: Visit) -> Response:
    repo, data = visit.open_repo()
    days = next((days for days in PERIODS if days == visit.query_number("days")), USUAL_PERIOD)
    kept_days = visit.site.bot.settings.retention_days
    asked_since = visit.site.bot.now() - timedelta(days=min(days, kept_days))
    branch = repo.default_branch
    period = period_of(data, branch, asked_since)
    since, failed = period.since, period.failed
    broken, grid = broken_on(data, branch), commit_grid(stored_branch(data, branch))
    causes = [*(each.key for each in broken[:BREAKAGES_LISTED]), *grid.causes(grid.names)]
    return visit.page(
        "repository.html",
        periods=PERIODS,
        days=days,
        kept_days=kept_days,
        shortened_to=since if since != asked_since else None,
        finished=period.finished,
        failed=len(failed),
        broken=broken[:BREAKAGES_LISTED],
        more_broken=len(broken[BREAKAGES_LISTED:]),
        issue_of=_issues_in(data),
        grid=grid,
        grid_page=min(visit.query_number("jobs") or 1, len(grid.pages)),
        letters=dict(zip(dict.fromkeys(causes), ascii_uppercase, strict=False)),
        hindsight=of_stored(data, branch, data.notes.get(LINEAGE, branch), asked_since),
        flakes=[(f, data.history.count_commits(f.job_names, since)) for f in period.flakes[:ROWS]],
        hosts=overview.suspect_hosts(failed)[:ROWS],
        hours=overview.gpu_hours_lost(failed),
        uncounted=sum(not f.job.gpus and f.category in NEED_A_GPU for f in failed),
        retries=overview.retries(failed),
        unknown=overview.unknown_lines(failed)[:ROWS],
        pulls=with_answers(visit, data, ROWS),
        open_pulls=data.pulls.count_open(),
    )


def _issues_in(data: RepoStore) -> Callable[[str, str], int | None]:
    """Finds the open issue of a trouble by its kind and its subject."""
    issues = open_issues(data.notes.get(ALERTS) or {})
    return lambda kind, subject: issues.get(TroubleKind(kind).key(subject))
