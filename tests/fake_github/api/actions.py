"""Runs, jobs, logs, artifacts, reruns and dispatches."""

import operator
import re
from datetime import UTC, datetime
from functools import partial

from tests.fake_github.api.routing import in_repo, invalid
from tests.fake_github.payloads import actions
from tests.fake_github.story import workflows
from tests.fake_github.web import Refusal, Response, found

READ, WRITE = "actions:read", "actions:write"
COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "": operator.eq,
}


def _run(call, number):
    return found(call.repo.runs.get(number))


def _job(call, number):
    return found(call.repo.jobs.get(number))


def _listed(run, attempts):
    """The jobs of these attempts, and the checks that are listed among them."""
    checks = {check: attempt for attempt in attempts for check in attempt.checks}
    jobs = [partial(actions.job, job) for attempt in attempts for job in attempt.jobs.values()]
    return jobs + [partial(actions.check_as_job, run, *pair) for pair in checks.items()]


def _attempt(run, number):
    return found(next((attempt for attempt in run.attempts if attempt.number == number), None))


def _workflow(call, name):
    known = workflows.known(call.repo)
    return found(next((w for w in known if name in (str(w.id), w.path.rpartition("/")[2])), None))


def _within(moment, span):
    """Search syntax: a date or a time after a comparison, or two of them around `..`."""
    if ".." in span:
        start, end = span.split("..")
        return _within(moment, f">={start}") and _within(moment, f"<={end}")
    sign, text = re.fullmatch(r"([<>]=?|)(.*)", span).groups()
    if text == "*":
        return True
    try:
        bound = datetime.fromisoformat(text)
    except ValueError:
        return False
    if "T" not in text:
        return COMPARISONS[sign](moment.date(), bound.date())
    return COMPARISONS[sign](moment, bound.replace(tzinfo=bound.tzinfo or UTC))


@in_repo.add("GET", "/actions/runs", READ)
@in_repo.add("GET", "/actions/workflows/{workflow}/runs", READ)
def list_runs(call, workflow=None):
    runs = call.matching(
        reversed(call.repo.runs.values()),
        head_sha=lambda run: run.head,
        event=lambda run: run.event,
        branch=lambda run: run.branch,  # A fork's branch of that name matches too.
        actor=lambda run: run.attempts[0].actor,
        check_suite_id=lambda run: run.suite_id,
    )
    if workflow:
        wanted = _workflow(call, workflow).id
        runs = [run for run in runs if run.workflow.id == wanted]
    if status := call.query.get("status"):
        runs = [run for run in runs if status in (run.status, run.conclusion)]
    if span := call.query.get("created"):
        runs = [run for run in runs if _within(run.created_at, span)]
    if call.query.keys() - {"page", "per_page"}:
        runs = runs[: call.github.most_runs_found]
    return call.page(runs, lambda run: actions.run(run, run.attempts[-1]), "workflow_runs")


@in_repo.add("GET", "/actions/runs/{number#}", READ)
@in_repo.add("GET", "/actions/runs/{number#}/attempts/{attempt#}", READ)
def get_run(call, number, attempt=None):
    run = _run(call, number)
    if attempt is None:
        return actions.run(run, run.attempts[-1])
    jobs_url = f"{actions.run_url(run)}/attempts/{attempt}/jobs"
    return {**actions.run(run, _attempt(run, attempt)), "jobs_url": jobs_url}


@in_repo.add("GET", "/actions/runs/{number#}/jobs", READ)
@in_repo.add("GET", "/actions/runs/{number#}/attempts/{attempt#}/jobs", READ)
def list_jobs(call, number, attempt=None):
    run = _run(call, number)
    if call.per_page > (call.github.most_jobs_per_page or call.per_page):
        raise Refusal(502, "Server Error")
    attempts = run.attempts if call.query.get("filter") == "all" else run.attempts[-1:]
    if attempt is not None:
        attempts = [_attempt(run, attempt)]
    return call.page(_listed(run, attempts), lambda payload: payload(), "jobs")


@in_repo.add("GET", "/actions/jobs/{number#}", READ)
def get_job(call, number):
    return actions.job(_job(call, number))


def _download(call, run, name, content, content_type):
    if call.caller.kind == "anonymous":
        raise Refusal(403, "Must have admin rights to Repository.")
    if run.expired:
        raise Refusal(410, "Gone")
    return call.github.storage.link(call.github.storage_url, name, content, content_type)


@in_repo.add("GET", "/actions/jobs/{number#}/logs", READ)
def get_log(call, number):
    job = _job(call, number)
    return _download(call, job.run, f"{number}.txt", job.log, "text/plain")


@in_repo.add("GET", "/actions/runs/{number#}/artifacts", READ)
def list_artifacts(call, number):
    artifacts = call.matching(reversed(_run(call, number).artifacts), name=lambda a: a.name)
    return call.page(artifacts, actions.artifact, "artifacts")


@in_repo.add("GET", "/actions/artifacts/{number#}", READ)
def get_artifact(call, number):
    return actions.artifact(found(call.repo.artifacts.get(number)))


@in_repo.add("GET", "/actions/artifacts/{number#}/zip", READ)
def get_zip(call, number):
    artifact = found(call.repo.artifacts.get(number))
    return _download(call, artifact.run, str(number), artifact.content, artifact.content_type)


@in_repo.add("POST", "/actions/runs/{number#}/rerun", WRITE)
def rerun_all(call, number):
    _run(call, number).rerun("all", call.caller.login)
    return Response(201, {})


@in_repo.add("POST", "/actions/runs/{number#}/rerun-failed-jobs", WRITE)
def rerun_failed(call, number):
    _run(call, number).rerun("failed", call.caller.login)
    return Response(201, {})


@in_repo.add("POST", "/actions/jobs/{number#}/rerun", WRITE)
def rerun_job(call, number):
    job = _job(call, number)
    if job.run.status != "completed":
        raise Refusal(403, "The workflow run containing this job is already running")
    if job.attempt.number != job.run.attempt:
        raise Refusal(403, "Only jobs from the current attempt can be re-run")
    job.run.rerun([job.full_name], call.caller.login)
    return Response(201, {})


@in_repo.add("POST", "/actions/runs/{number#}/cancel", WRITE)
def cancel(call, number):
    _run(call, number).cancel()
    return Response(202, {})


@in_repo.add("GET", "/actions/workflows", READ)
def list_workflows(call):
    known = workflows.known(call.repo)
    return call.page(known, lambda workflow: actions.workflow(call.repo, workflow), "workflows")


@in_repo.add("GET", "/actions/workflows/{name}", READ)
def get_workflow(call, name):
    return actions.workflow(call.repo, _workflow(call, name))


@in_repo.add("POST", "/actions/workflows/{name}/dispatches", WRITE)
def dispatch(call, name):
    workflow, given = _workflow(call, name), call.request.json
    if "ref" not in given:
        raise invalid('"ref" wasn\'t supplied.')
    inputs = given.get("inputs") or {}
    run = workflows.dispatch(call.repo, workflow, given["ref"], inputs, call.caller.login)
    if call.github.enterprise or not given.get("return_run_details"):
        return Response(204)
    return {"workflow_run_id": run.id, "run_url": actions.run_url(run), "html_url": run.html_url}
