"""Workflows, runs, jobs and artifacts."""

from datetime import timedelta

from tests.fake_github.clock import stamp
from tests.fake_github.payloads import issues, repos
from tests.fake_github.payloads.accounts import DATES, links, node, user

RUNNER_FIELDS = ("runner_id", "runner_name", "runner_group_id", "runner_group_name")


def workflow(repo, workflow):
    page = f"{repo.html_url}/blob/{repo.default_branch}/{workflow.path}"
    return {
        **node("Workflow", workflow.id),
        **DATES,
        "updated_at": stamp(repo.disabled_workflows.get(workflow.id)) or DATES["updated_at"],
        "name": workflow.name,
        "path": workflow.path,
        "state": "disabled_manually" if workflow.id in repo.disabled_workflows else "active",
        "url": f"{repo.url}/actions/workflows/{workflow.id}",
        "html_url": page,
        "badge_url": f"{page}/badge.svg",
    }


def run_url(run):
    return f"{run.repo.url}/actions/runs/{run.id}"


def run(run, attempt):
    repo, url = run.repo, run_url(run)
    waits = attempt.conclusion == "action_required"
    pulls = [] if waits else repo.open_pulls_from(run.source, run.branch)
    previous = f"{url}/attempts/{attempt.number - 1}" if attempt.number > 1 else None
    return {
        **node("WorkflowRun", run.id),
        **links(url, "jobs logs artifacts cancel rerun"),
        "name": run.name,
        "display_title": run.title,
        "path": run.workflow.path,
        "workflow_id": run.workflow.id,
        "workflow_url": f"{repo.url}/actions/workflows/{run.workflow.id}",
        "run_number": run.number,
        "run_attempt": attempt.number,
        "previous_attempt_url": previous,
        "event": run.event,
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "head_branch": run.branch,
        "head_sha": run.head,
        "head_commit": repos.simple_commit(run.commit),
        "head_repository": repos.repository(run.source),
        "repository": repos.repository(repo),
        "pull_requests": [issues.pull_in_brief(pull) for pull in pulls],
        "actor": user(run.github, run.attempts[0].actor),
        "triggering_actor": user(run.github, attempt.actor),
        "check_suite_id": run.suite_id,
        "check_suite_node_id": f"CheckSuite_{run.suite_id}",
        "check_suite_url": f"{repo.url}/check-suites/{run.suite_id}",
        "url": url,
        "html_url": run.html_url,
        "created_at": stamp(run.created_at),
        "run_started_at": stamp(attempt.started_at),
        "updated_at": stamp(attempt.updated_at),
    }


def _steps(job):
    def step(number, name, conclusion):
        return {
            "number": number,
            "name": name,
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "started_at": stamp(job.started_at),
            "completed_at": conclusion
            and stamp(job.completed_at if number > 2 else job.started_at),
        }

    if job.status == "queued" or job.conclusion == "skipped" or not job.acquired:
        return []
    result = job.conclusion if job.conclusion in (None, "success", "cancelled") else "failure"
    steps = [step(1, "Set up job", "success"), step(2, "Run actions/checkout@v4", "success")]
    steps.append(step(3, "Run ./ci.sh", None if job.lost else result))
    steps += [step(number, name, "skipped") for number, name in enumerate(job.skipped_steps, 4)]
    last = step(7 + len(job.skipped_steps), "Complete job", "success")
    return [*steps, last] if result and not job.lost else steps


def _runner(job):
    if job.status == "queued" or job.conclusion == "skipped":
        return dict.fromkeys(RUNNER_FIELDS)
    taken = job.repo.ids["runner", job.runner], job.runner, 1, "Default"
    return dict(zip(RUNNER_FIELDS, taken if job.acquired else (0, "", 0, ""), strict=True))


def _in_run(run, attempt, check):
    return {
        **node("CheckRun", check.id),
        "workflow_name": run.workflow.name,
        "run_id": run.id,
        "run_url": run_url(run),
        "run_attempt": attempt.number,
        "head_sha": run.head,
        "head_branch": run.branch,
        "url": f"{run.repo.url}/actions/jobs/{check.id}",
        "html_url": f"{run.html_url}/job/{check.id}",
        "check_run_url": f"{run.repo.url}/check-runs/{check.id}",
    }


def job(job):
    return {
        **_in_run(job.run, job.attempt, job.check),
        **_runner(job),
        "name": job.name,
        "status": job.status,
        "conclusion": job.conclusion,
        "labels": job.labels,
        "steps": _steps(job),
        "created_at": stamp(job.attempt.started_at),
        "started_at": stamp(job.started_at),
        "completed_at": stamp(job.completed_at),
    }


def check_as_job(run, check, attempt):
    return {
        **_in_run(run, attempt, check),
        **dict.fromkeys(RUNNER_FIELDS),
        **dict.fromkeys(["created_at", "started_at"], check.started_at),
        "name": check.name,
        "status": check.status,
        "conclusion": check.conclusion,
        "labels": [],
        "steps": [],
        "completed_at": check.completed_at,
    }


def artifact(artifact):
    run = artifact.run
    url = f"{run.repo.url}/actions/artifacts/{artifact.id}"
    return {
        **node("Artifact", artifact.id),
        **dict.fromkeys(["created_at", "updated_at"], stamp(artifact.created_at)),
        "name": artifact.name,
        "size_in_bytes": len(artifact.content),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": run.expired,
        "expires_at": stamp(artifact.created_at + timedelta(days=90)),
        "workflow_run": {
            "id": run.id,
            "repository_id": run.repo.id,
            "head_repository_id": run.source.id,
            "head_branch": run.branch,
            "head_sha": run.head,
        },
    }
