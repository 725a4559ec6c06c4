"""A job's page, with the log around a cause and that failure's history; and the whole log."""

from dataclasses import replace
from functools import partial

from fastapi import Response
from fastapi.responses import StreamingResponse

from drci.history.overview import per_day
from drci.logs.redact import redact
from drci.model import Failure, Job
from drci.report.links import with_query
from drci.report.pages.comment import Comment
from drci.report.pages.judged import as_the_comment_has_it, jobs_in, judged_in, with_signature
from drci.report.pages.log_view import LogView, StoredLog
from drci.service.pages.standing import standing_of
from drci.service.pages.visit import NoSuchPageError, Visit
from drci.store import RepoStore

SIGHTINGS_LISTED = 8
DAYS_CHARTED = 30


def show(visit: Visit) -> Response:
    repo, data = visit.open_repo()
    named = visit.pull_in_query(data)
    try:
        job = visit.job(data, also=jobs_in(data.pulls.summary(named.number)) if named else ())
    except NoSuchPageError:
        if named is None:
            raise
        # A commit status is replaced by its next one.
        return visit.page("message.html", 404, kind="job_gone", pull=named)
    standing = standing_of(job, repo, data, named)
    job = as_the_comment_has_it(job, standing.summary)
    judged = judged_in(job, standing.entries)
    asked_for = with_signature(visit.query("failure"), judged)
    shown = asked_for or next(iter(judged), None)
    failure, entry = (_with_excerpt_redacted(shown.failure), shown.entry) if shown else (None, None)
    pull, summary = standing.pull, standing.summary
    return visit.page(
        "job.html",
        job=job,
        failure=failure,
        judged=judged,
        is_another_failure=bool(visit.query("failure")) and not asked_for,
        standing=standing,
        pull=pull,
        summary=summary,
        entry=entry,
        comment=Comment(summary, visit.style) if summary else None,
        address=partial(
            with_query,
            visit.site.links.diagnosis(repo, job) or "",
            failure=failure and failure.signature,
            pull=pull and pull.number,
        ),
        log=_log(visit, data, job, failure),
        history=_history(visit, data, failure) if failure else None,
    )


def send_log(visit: Visit) -> Response:
    _, data = visit.open_repo()
    job = visit.job(data)
    if not data.logs.first_lines(job.key):
        raise NoSuchPageError
    return StreamingResponse(data.logs.whole(job.key), media_type="text/plain; charset=utf-8")


def _with_excerpt_redacted(failure: Failure) -> Failure:
    """The page redacts each line by itself, and a secret's name may be on the line above."""
    return replace(failure, excerpt=tuple(redact("\n".join(failure.excerpt)).splitlines()))


def _log(visit: Visit, data: RepoStore, job: Job, failure: Failure | None) -> object:
    if not (first_lines := data.logs.first_lines(job.key)):
        return None
    stored = StoredLog(first_lines, partial(data.logs.chunk, job.key))
    view = LogView(stored, failure, visit.query_number("rank"))
    first, last = visit.query_number("from"), visit.query_number("to")
    window = view.starting_at(first) if first else view.up_to(last) if last else view.at_cause()
    return {"view": view, "window": window, "place": {"from": first, "to": last}}


def _history(visit: Visit, data: RepoStore, failure: Failure) -> object:
    times = data.history.times_seen(failure.signature)
    return {
        "times": times,
        "per_day": per_day(times, visit.site.bot.now(), DAYS_CHARTED),
        "newest": data.history.with_signature(failure.signature, SIGHTINGS_LISTED),
    }
