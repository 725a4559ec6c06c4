"""What the CI of real projects looks like through the API."""

import pytest

from tests.fake_github.tests.clients import session

LEGS = ["test (3.11)", "test (3.12)", "test (3.13)"]


@pytest.fixture
def get(api, repo):
    return lambda path: api.get(f"{repo.url}/{path}").json()


@pytest.fixture
def jobs(get):
    return lambda run: {job["name"]: job for job in get(f"actions/runs/{run.id}/jobs")["jobs"]}


def conclusions(run):
    return [job.conclusion for job in run.jobs.values()]


def test_a_job_that_may_fail_fails_in_a_run_that_succeeds(repo):
    run = repo.ci({"unit": None, "preview": "boom"}, may_fail=["preview"])
    assert (run.conclusion, conclusions(run)) == ("success", ["success", "failure"])


@pytest.mark.parametrize(("takes_cancelled", "again"), [(True, LEGS[1:]), (False, LEGS[1:2])])
def test_fail_fast_and_both_kinds_of_rerun(github, repo, get, takes_cancelled, again):
    run = repo.ci({**dict.fromkeys(LEGS), LEGS[1]: "boom", "lint": None}, fail_fast=LEGS)
    assert conclusions(run) == ["success", "failure", "cancelled", "success"]
    note = get(f"check-runs/{run.jobs[LEGS[2]].id}/annotations")[0]["message"]
    assert note == 'The strategy configuration was canceled because "test._3_12" failed'
    github.rerun_takes_cancelled = takes_cancelled
    assert run.rerun().running == again


def test_a_run_waits_for_approval(repo, get, jobs):
    run = repo.open_pull(fork=False).start_run("CI", ["unit"], approval=True)
    seen = get(f"actions/runs/{run.id}")
    assert (seen["status"], seen["conclusion"]) == ("completed", "action_required")
    assert (seen["pull_requests"], jobs(run)) == ([], {})
    assert run.approve().running == ["unit"]
    assert get(f"actions/runs/{run.id}")["conclusion"] is None


def test_a_manual_run_checks_out_another_commit(repo):
    old, new = repo.head(), repo.push("main")
    run = repo.ci({"unit": None}, event="workflow_dispatch", checkout=old)
    assert run.head == new
    assert f"HEAD is now at {old[:7]}" in run.jobs["unit"].log.decode()


@pytest.mark.parametrize("event", ["push", "schedule", "merge_group", "workflow_dispatch"])
def test_run_name_replaces_the_name_on_every_event(repo, get, event):
    repo.push("main", {".github/workflows/gpu.yml": "name: GPU\nrun-name: Of ${{ github.sha }}"})
    renamed = get(f"actions/runs/{repo.start_run('GPU', event=event, title='Of abc').id}")
    plain = get(f"actions/runs/{repo.start_run('CI', event=event).id}")
    assert (renamed["name"], renamed["display_title"]) == ("Of abc", "Of abc")
    assert plain["name"] == "CI"
    assert plain["display_title"] == ("Change things" if event == "push" else "CI")


def test_jobs_that_no_runner_took_and_checks_that_are_no_jobs(github, repo, jobs):
    run = repo.start_run("CI", ["one", "two", "lint"], labels=["gpu"])
    later = repo.start_run("Docs")
    run.never_acquired("one")
    run.wait_out_runner("two")
    run.finish("lint", "failure", skipped_steps=["Run pytest"])
    run.add_check("report", "failure")
    check = {"name": "drci", "head_sha": repo.head()}
    session(github.actions_token(repo)).post(f"{repo.url}/check-runs", json=check)

    listed = jobs(run)
    assert {
        name: (j["conclusion"], j["labels"], len(j["steps"])) for name, j in listed.items()
    } == {
        "one": ("cancelled", ["gpu"], 0),
        "two": ("cancelled", ["gpu"], 0),
        "lint": ("failure", ["gpu"], 5),
        "report": ("failure", [], 0),
        "drci": (None, [], 0),
    }
    assert [name for name, job in listed.items() if job["runner_name"]] == ["lint"]
    assert listed["lint"]["steps"][3]["conclusion"] == "skipped"
    assert (run.status, list(jobs(later))) == ("completed", ["test"])


def test_long_names_are_cut_part_by_part(repo, api, jobs):
    name = f"{'a' * 100} / {'b' * 101}"
    run = repo.ci({name: "boom"})
    assert list(jobs(run)) == [f"{'a' * 100} / {'b' * 97}..."]
    api.post(f"{repo.url}/actions/jobs/{run.jobs[name].id}/rerun")
    assert run.running == [name]


def test_a_large_page_of_jobs_can_fail_and_the_quota_is_always_told(github, repo, api):
    url = f"{repo.url}/actions/runs/{repo.start_run().id}/jobs"
    github.most_jobs_per_page, github.quota_left = 30, 12
    answers = [api.get(each) for each in (url, f"{url}?per_page=31", f"{github.url}/nothing")]
    assert [answer.status_code for answer in answers] == [200, 502, 404]
    assert {answer.headers["x-ratelimit-remaining"] for answer in answers} == {"12"}


def test_required_checks_and_disabled_workflows(repo, get):
    assert get("rules/branches/main") == []
    repo.require_checks(["unit"])
    repo.require_checks(["lint"], by="ruleset")
    repo.start_run("CI")
    repo.disable_workflow("CI")
    (rule,) = get("rules/branches/main")
    assert rule["parameters"]["required_status_checks"] == [{"context": "lint"}]
    assert get("branches/main")["protection"]["required_status_checks"]["contexts"] == ["unit"]
    assert get("actions/workflows")["workflows"][0]["state"] == "disabled_manually"


def test_a_test_merge_is_found_by_its_short_sha(repo, get):
    merge = repo.open_pull({"c.py": "c"}).test_merge()
    assert get(f"commits/{merge.sha[:7]}")["commit"]["tree"]["sha"] == merge.tree
