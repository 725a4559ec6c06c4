"""Every route and every webhook, held against GitHub's descriptions."""

import json
from copy import deepcopy
from urllib.parse import parse_qs, urlsplit

from tests.fake_github import spec
from tests.fake_github.accounts import EVENTS
from tests.fake_github.api.routing import in_repo, root
from tests.fake_github.tests.clients import WORKFLOW, app_jwt, session
from tests.programs import reference

BUTTON = {"label": "Rerun", "description": "Run it again", "identifier": "rerun"}


def tell_of_pulls(repo):
    pull = repo.open_pull({"a.py": "new\n", "lib/b.py": None}, fork=False, draft=True)
    pull.set_draft(False)
    pull.set_draft(True)
    pull.push({"c.py": "c\n"})
    pull.close()
    pull.reopen()
    pull.retarget("main")
    pull.enqueue().destroy("merged")
    repo.open_issue().comment("contributor", "Seen again").edit("Seen twice")
    repo.open_issue().close()


def tell_of_installations(github):
    first, second = github.create_repo("other/one"), github.create_repo("other/two", private=True)
    first.rename("uno")
    first.suspend()
    first.suspend(False)
    first.uninstall()
    second.uninstall()


def write_everything(api, repo, pull):
    def call(method, path, **body):
        answer = api.request(method, repo.url + path, json=body)
        answer.raise_for_status()
        return answer.json() if answer.content else None

    comment = call("POST", f"/issues/{pull.number}/comments", body="Hello")["id"]
    call("PATCH", f"/issues/comments/{comment}", body="Hello again")
    call("POST", f"/issues/comments/{comment}/reactions", content="eyes")
    call("DELETE", f"/issues/comments/{comment}")
    check = call("POST", "/check-runs", name="drci", head_sha=pull.head)["id"]
    call("PATCH", f"/check-runs/{check}", conclusion="failure", actions=[BUTTON])
    pull.press("rerun", "maintainer")
    pull.check.rerequest()
    pull.check.rerequest(suite=True)
    run = pull.ci({"unit": "boom", "lint": None})
    run.add_check("report", "failure")
    waiting = pull.start_run("GPU", ["one", "two"], approval=True).approve()
    waiting.never_acquired("one")
    waiting.finish("two", "failure", skipped_steps=["Run pytest"])
    repo.require_checks(["unit"])
    repo.require_checks(["lint"], by="ruleset")
    repo.disable_workflow("GPU")
    api.get(f"{repo.url}/actions/runs/{waiting.id}/jobs")
    call("POST", f"/actions/jobs/{run.jobs['unit'].id}/rerun")
    call("POST", f"/actions/runs/{run.id}/cancel")
    call("POST", f"/actions/runs/{run.id}/rerun-failed-jobs")
    run.lose_runner("unit")
    call("POST", f"/actions/runs/{run.id}/rerun")
    run.time_out("unit")
    run.finish("lint", "skipped")
    dispatch = {"ref": "main", "inputs": {"pull": "1"}, "return_run_details": True}
    call("POST", "/actions/workflows/cells.yml/dispatches", **dispatch)
    return run


def read_everything(api, repo, pull, run):
    job, comment = run.jobs["unit"].id, pull.comment("maintainer", "Thanks")
    artifact, sha, number = run.upload("junit", {"a.xml": "<a/>"}).id, pull.head, pull.number
    api.post(f"{repo.url}/issues/comments/{comment.id}/reactions", json={"content": "+1"})
    paths = f"""collaborators/maintainer/permission contents/a.py contents/.github branches/main
        rules/branches/main
        git/ref/heads/main commits commits/{sha} commits/{repo.pulls[0].merged_as.sha}/pulls
        compare/main...{sha} pulls?state=all pulls/1 pulls/{number} pulls/1/files pulls/1/commits
        issues issues/2 issues/{number} issues/{number}/comments issues/comments/{comment.id}
        issues/comments/{comment.id}/reactions check-runs/{job} check-runs/{job}/annotations
        commits/{sha}/check-runs commits/{sha}/status commits/{sha}/statuses statuses/{sha}
        actions/runs actions/runs/{run.id} actions/runs/{run.id}/jobs?filter=all
        actions/runs/{run.id}/attempts/1 actions/runs/{run.id}/attempts/1/jobs actions/jobs/{job}
        actions/jobs/{job}/logs actions/runs/{run.id}/artifacts actions/artifacts/{artifact}
        actions/artifacts/{artifact}/zip actions/workflows actions/workflows/cells.yml
        actions/workflows/cells.yml/runs"""
    for url in [repo.url, *(f"{repo.url}/{path}" for path in paths.split())]:
        api.get(url).raise_for_status()


def be_the_app(github, repo):
    app = session(app_jwt(github))
    github.drop_webhooks()
    repo.push("main")
    delivery = f"app/hook/deliveries/{github.webhooks.attempts[0].id}"
    paths = f"""app app/installations app/installations/{repo.installation.id} app/hook/config
        repos/{repo.full_name}/installation app/hook/deliveries {delivery}"""
    for path in paths.split():
        app.get(f"{github.url}/{path}")
    app.post(f"{github.url}/{delivery}/attempts")
    form = {"manifest": json.dumps({"url": "x", "redirect_url": "http://127.0.0.1/back"})}
    sent = session().post(f"{github.web_url}/settings/apps/new", form, allow_redirects=False)
    code = parse_qs(urlsplit(sent.headers["Location"]).query)["code"][0]
    session().post(f"{github.url}/app-manifests/{code}/conversions")


def unvisited(recording, repo):
    visited = []
    for entry in recording:
        if entry.get("status", 400) < 400:
            rest = entry["path"].removeprefix(f"/repos/{repo.full_name}")
            table = root if rest == entry["path"] else in_repo
            visited.append(table.match(entry["method"], rest)[0])
    return [(route.method, route.template) for route in root + in_repo if route not in visited]


def test_every_route_and_webhook_fits_the_descriptions(github, repo, api):
    repo.push("main", WORKFLOW)
    tell_of_pulls(repo)
    tell_of_installations(github)
    pull = repo.open_pull({"d.py": "d\n"})
    person = session(github.token_for("maintainer"))
    person.post(f"{repo.url}/statuses/{pull.head}", json={"state": "pending"})
    issue = person.post(f"{repo.url}/issues", json={"title": "Broken"}).json()
    person.patch(issue["url"], json={"state": "closed"}).raise_for_status()
    person.get(f"{github.url}/user")
    person.get(f"{github.url}/user/installations")
    person.get(f"{github.url}/user/installations/{repo.installation.id}/repositories")
    person.get(repo.url)
    api.get(f"{github.url}/installation/repositories")
    api.get(f"{repo.url}/pulls/99")
    api.post(f"{repo.url}/issues/1/comments", json={"body": " "})
    read_everything(api, repo, pull, write_everything(api, repo, pull))
    be_the_app(github, repo)

    assert unvisited(github.recording, repo) == []
    events = {delivery.event for delivery in github.deliveries}
    assert events == {*EVENTS, "installation", "installation_repositories"}
    assert spec.problems(github.recording, reference("github/spec")) == []


def test_a_wrong_answer_or_webhook_is_found(github, repo, api):
    repo.push("main")
    api.get(repo.url)
    push, answer = deepcopy(github.recording[-2:])
    del push["body"]["pusher"]
    answer["body"]["owner"]["id"] = None
    invented = {"method": "GET", "path": "/invented", "status": 200, "body": {}}

    assert spec.problems([push, answer, invented], reference("github/spec")) == [
        "GET /invented 200: no such operation",
        "GET /repos/acme/trainer 200: $.owner.id: None is not of type 'integer'",
        "push: $: 'pusher' is a required property",
    ]
