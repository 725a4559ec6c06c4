"""Check runs and commit statuses."""

from tests.fake_github.api.routing import in_repo, invalid
from tests.fake_github.payloads import checks, repos
from tests.fake_github.story.checks import CheckRun
from tests.fake_github.web import Refusal, Response, found

STATUSES = ["queued", "in_progress", "completed"]
CONCLUSIONS = "action_required cancelled failure neutral success skipped timed_out"
BUTTON_LIMITS = {"label": 20, "description": 40, "identifier": 20}


def _require(given, *names):
    for name in names:
        if given.get(name) is None:
            raise invalid(f'"{name}" wasn\'t supplied.')


def _at_most(limit, value, unit="characters"):
    if len(value) > limit:
        raise invalid(f"Only {limit} {unit} are allowed; {len(value)} were supplied.")


def _one_of(given, name, allowed):
    if name in given and given[name] not in allowed:
        raise invalid(f"{given[name]} is not a member of {allowed}.")


def _accept_output(output):
    _require(output, "title", "summary")
    for name in ("summary", "text"):
        _at_most(65_535, (output.get(name) or "").encode())
    _at_most(50, output.get("annotations", []), "items")
    for note in output.get("annotations", []):
        _require(note, "path", "start_line", "end_line", "annotation_level", "message")
        _one_of(note, "annotation_level", ["notice", "warning", "failure"])
        _at_most(255, note.get("title", ""))
        _at_most(65_536, note["message"].encode())


def _accept(given):
    _require(given, *given)  # null is no way to leave a field out.
    _one_of(given, "status", STATUSES)
    _one_of(given, "conclusion", CONCLUSIONS.split())
    if given.get("status") == "completed" or "completed_at" in given:
        _require(given, "conclusion")
    if "output" in given:
        _accept_output(given["output"])
    _at_most(3, given.get("actions", []), "items")
    for button in given.get("actions", []):
        _require(button, *BUTTON_LIMITS)
        for name, limit in BUTTON_LIMITS.items():
            _at_most(limit, button[name])
    return given


def _check(call, number):
    return found(call.repo.check_runs.get(number))


@in_repo.add("POST", "/check-runs", "checks:write")
def create_check(call):
    given = _accept(call.request.json)
    _require(given, "name", "head_sha")
    app, sha = call.caller.app, call.commit(given["head_sha"]).sha
    oldest = next((run for run in call.repo.runs.values() if run.head == sha), None)
    if oldest and app.slug == "github-actions":
        check = oldest.new_check(given["name"])
    else:
        check = CheckRun(call.repo, app, sha, given["name"])
    return Response(201, checks.check_run(check.update(**given)))


@in_repo.add("PATCH", "/check-runs/{number#}", "checks:write")
def edit_check(call, number):
    check = _check(call, number)
    if check.app is not call.caller.app:
        raise Refusal(403, f"Invalid app_id `{call.caller.app.id}` - check run is another app's")
    return checks.check_run(check.update(**_accept(call.request.json)))


@in_repo.add("GET", "/check-runs/{number#}", "checks:read")
def get_check(call, number):
    return checks.check_run(_check(call, number))


@in_repo.add("GET", "/check-runs/{number#}/annotations", "checks:read")
def list_annotations(call, number):
    check = _check(call, number)
    return call.page(check.annotations, lambda given: checks.annotation(check, given))


@in_repo.add("GET", "/commits/{ref*}/check-runs", "checks:read")
def list_checks(call, ref):
    sha = call.commit(ref).sha
    runs = [check for check in call.repo.check_runs.values() if check.head_sha == sha]
    if call.query.get("filter") != "all":
        runs = {(check.suite_id, check.name): check for check in runs}.values()
    runs = call.matching(
        runs, check_name=lambda c: c.name, app_id=lambda c: c.app.id, status=lambda c: c.status
    )
    return call.page(sorted(runs, key=lambda check: -check.id), checks.check_run, "check_runs")


@in_repo.add("POST", "/statuses/{sha}", "statuses:write")
def create_status(call, sha):
    given = call.request.json
    _require(given, "state")
    _one_of(given, "state", ["error", "failure", "pending", "success"])
    _at_most(140, given.get("description") or "")
    status = call.repo.status(
        call.commit(sha).sha,
        given.get("context", "default"),
        given["state"],
        given.get("target_url"),
        given.get("description"),
        call.caller.login,
    )
    return Response(201, checks.status(call.repo, status))


@in_repo.add("GET", "/commits/{ref*}/statuses", "statuses:read")
@in_repo.add("GET", "/statuses/{ref*}", "statuses:read")
def list_statuses(call, ref):
    sha = call.commit(ref, 404).sha
    statuses = [status for status in reversed(call.repo.statuses) if status.sha == sha]
    return call.page(statuses, lambda status: checks.status(call.repo, status))


@in_repo.add("GET", "/commits/{ref*}/status", "statuses:read")
def get_combined_status(call, ref):
    repo, sha = call.repo, call.commit(ref, 404).sha
    latest = {status.context.lower(): status for status in repo.statuses if status.sha == sha}
    states = {status.state for status in latest.values()}
    state = "success" if states == {"success"} else "pending"
    return call.page(
        latest.values(),
        lambda status: checks.status_in_brief(repo, status),
        "statuses",
        state="failure" if states & {"failure", "error"} else state,
        sha=sha,
        repository=repos.repository(repo),
        commit_url=f"{repo.url}/commits/{sha}",
        url=f"{repo.url}/commits/{sha}/status",
    )
