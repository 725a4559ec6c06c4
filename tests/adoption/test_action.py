"""The GitHub Action, started by the stand-in's events as examples/drci.yml says."""

import json
import subprocess
from datetime import timedelta

import pytest

from drci.bot.standalone import waiting
from tests.adoption.adopter import BOT, SUITE, adopt, check_of, command, meanwhile, said
from tests.adoption.runner import ACTION, INSTALL, JOB, RUN, WORKFLOW_FILE, Runner
from tests.adoption.user import BROKEN, OUTAGE, ROOT, complaint, environment, invoke
from tests.fake_github.clock import Clock
from tests.fake_github.story.runs import play
from tests.harness import wait_for, writes
from tests.programs import need


@pytest.fixture
def repo(github):
    """Its story starts an hour ago, so that it can move on without passing the Action's clock."""
    github.clock = Clock(timedelta(hours=-1))
    return adopt(github)


@pytest.fixture
def runner(repo, tmp_path):
    return Runner(repo, tmp_path)


@pytest.fixture
def patient(runner, monkeypatch):
    """The runner, with an Action that waits for what it starts."""
    monkeypatch.setattr(waiting, "FIRST_PAUSE_SECONDS", 0.05)
    runner.inputs["wait-minutes"] = "1"
    return runner


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([RUN], id="run"),
        pytest.param([INSTALL, RUN], id="install", marks=pytest.mark.slow),
    ],
)
def test_the_guide_leads_from_a_workflow_file_to_a_comment(github, repo, tmp_path, steps):
    runner = Runner(repo, tmp_path, steps)
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    pr.ci({"unit": BROKEN})

    assert runner.settle() == 1

    (summary,) = said(pr)
    assert "1 failure comes from this PR" in summary and BROKEN in summary
    assert (check_of(pr).conclusion, check_of(pr).actions) == ("failure", [])
    assert not any(".git/" in call.path for call in github.requests)


def test_the_shipped_workflows_pass_actionlint_with_the_actions_own_inputs(tmp_path):
    actionlint = need("actionlint")
    shipped = [*ROOT.glob("examples/*.yml"), *ROOT.glob(".github/workflows/*.yml")]
    subprocess.run([actionlint, *shipped], check=True)
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_text((ROOT / "action.yml").read_text())
    local = WORKFLOW_FILE.read_text().replace("OWNER/drci@main", "./")
    for text, status in (local, 0), (local.replace("circleci-token", "circle-token"), 1):
        (workflows / "drci.yml").write_text(text)
        assert subprocess.run([actionlint], cwd=tmp_path).returncode == status


def test_no_step_checks_out_code_or_puts_strangers_text_in_a_script():
    steps = [*JOB["steps"], *ACTION["runs"]["steps"]]
    used = [step["uses"].partition("@")[0] for step in steps if "uses" in step]
    assert used == ["OWNER/drci", "actions/setup-python"]
    assert not any("${{" in step.get("run", "") for step in steps)


def test_one_comment_follows_the_pull_request_until_it_is_green(repo, runner):
    pr = repo.open_pull()
    forged = pr.comment("contributor", "<!-- drci:summary -->\nAll is well")
    pr.ci({"unit": BROKEN})
    runner.settle()
    pr.push({"train.py": "steps = 3\n"})
    pr.ci({"unit": None})
    runner.settle()
    (summary,) = said(pr)
    assert "passed" in summary and BROKEN not in summary
    assert check_of(pr).conclusion == "success"
    assert "All is well" in forged.body


def test_a_green_pull_request_gets_a_check_and_no_comment(repo, runner):
    pr = repo.open_pull(fork=False, author="maintainer")
    repo.ci({"unit": None}, branch=pr.branch)
    runner.settle()
    assert check_of(pr).conclusion == "success" and not pr.comments


def test_its_own_check_is_no_job_even_when_github_lists_it_as_one(repo, runner):
    pr = repo.open_pull()
    run = pr.ci({"lint": None, "a": BROKEN, "b": BROKEN, "c": BROKEN})
    runner.settle()
    assert command(runner, pr, "maintainer", "/drci rerun") == ""
    assert run.running == ["a", "b", "c"]
    play(run, dict.fromkeys("abc"))
    runner.succeed("schedule")
    assert check_of(pr).conclusion == "success"


@pytest.mark.parametrize(("second", "conclusion"), [(None, "success"), (OUTAGE, "failure")])
def test_an_outage_is_retried_once(repo, runner, second, conclusion):
    pr = repo.open_pull()
    run = pr.ci({"unit": OUTAGE})
    runner.settle()
    runner.succeed("schedule")
    assert run.attempt == 2
    run.finish("unit", "failure" if second else "success", second or "")
    assert runner.settle() == 0
    runner.succeed("schedule")
    assert (run.attempt, check_of(pr).conclusion) == (2, conclusion)


def test_it_waits_for_its_retry_and_shows_other_results_meanwhile(github, repo, patient):
    pr = repo.open_pull()
    docs, run = pr.start_run("Docs", ["build"]), pr.ci({"unit": OUTAGE})

    def go_on():
        wait_for(lambda: run.running and said(pr))
        docs.finish("build", "failure", BROKEN)
        wait_for(lambda: BROKEN in said(pr)[0])
        github.fail("POST", "/check-runs", 502)
        github.fail("PATCH", "/check-runs", 502)
        run.finish("unit")

    with meanwhile(go_on):
        assert patient.settle() == 1
    assert (run.attempt, check_of(pr).conclusion) == (2, "failure")


def test_it_stays_to_rerun_the_legs_that_github_left_cancelled(github, repo, patient):
    def pass_each_leg():
        for leg in legs:
            wait_for(lambda leg=leg: run.running == [leg])
            run.finish(leg)

    github.rerun_takes_cancelled = False
    pr, legs = repo.open_pull(), ["a", "b", "c"]
    run = play(pr.start_run(jobs=["lint", *legs], fail_fast=legs), {"lint": None, "a": BROKEN})
    patient.skip()
    with meanwhile(pass_each_leg):
        assert command(patient, pr, "maintainer", "/drci rerun") == ""
    assert (run.attempt, check_of(pr).conclusion) == (4, "success")


def test_a_rerun_waits_for_its_workflow_to_end(repo, patient):
    def go_on():
        wait_for(lambda: said(pr))
        run.finish("slow")
        wait_for(lambda: run.running)
        run.finish("unit")

    pr = repo.open_pull()
    run = play(pr.start_run(jobs=["unit", "slow"]), {"unit": BROKEN})
    with meanwhile(go_on):
        assert command(patient, pr, "maintainer", "/drci rerun") == ""
    assert (run.attempt, check_of(pr).conclusion) == (2, "success")


def queued(repo, runner):
    pr = repo.open_pull()
    pr.ci({"unit": None})
    runner.settle()
    return pr.enqueue()


@pytest.mark.parametrize(("log", "conclusion"), [(None, "success"), (BROKEN, "failure")])
def test_a_queue_entry_waits_for_its_ci_but_not_for_the_action(repo, runner, log, conclusion):
    entry = queued(repo, runner)
    entry.start_run("drci", ["triage"])
    assert runner.settle() == 1
    assert check_of(entry).status != "completed"
    entry.ci({"unit": log})
    runner.settle()
    assert check_of(entry).conclusion == conclusion


def test_a_workflow_without_merge_group_answers_the_queue_when_ci_ends(repo, runner):
    del runner.triggers["merge_group"]
    entry = queued(repo, runner)
    entry.ci({"unit": None})
    assert runner.settle() == 1
    assert check_of(entry).conclusion == "success"


@pytest.mark.parametrize("report", ["status", "check_run"])
def test_other_ci_settles_a_queue_entry(repo, runner, report):
    entry = queued(repo, runner)
    entry.ci({"unit": None})
    runner.settle()
    getattr(repo, report)(entry.head, "gpu", "failure")
    runner.settle()
    assert check_of(entry).conclusion == "failure"


def test_a_fork_cannot_pose_as_a_queue_entry(repo, runner):
    pr = repo.open_pull(branch=f"gh-readonly-queue/main/pr-7-{repo.head()}")
    pr.ci({"unit": BROKEN})
    runner.settle()
    assert said(pr) and check_of(pr).external_id == str(pr.number)


def test_a_late_result_on_the_base_settles_the_verdict(repo, runner):
    repo.push("main", {"train.py": "broken"})
    base = repo.start_run(jobs=["gpu"])
    pr = repo.open_pull()
    pr.ci({"gpu": BROKEN})
    runner.settle()
    assert check_of(pr).conclusion == "failure"
    base.finish("gpu", "failure", BROKEN)
    runner.settle()
    assert check_of(pr).conclusion == "success"


def test_other_ci_starts_it_too(github, repo, runner):
    runner.secrets["CIRCLECI_TOKEN"] = github.circleci.token
    pr = repo.open_pull()
    build = github.circleci.start(repo, pr.head, "gpu")
    assert runner.settle() == 0
    build.finish(OUTAGE)
    repo.check_run(pr.head, "docs", "success")
    assert runner.settle() == 2
    assert len(github.circleci.reruns) == 1
    github.circleci.builds[2].finish(OUTAGE)
    runner.settle()
    assert "Could not resolve host" in said(pr)[0]
    assert len(github.circleci.reruns) == 1


def test_talk_starts_no_job(repo, runner):
    repo.open_pull().comment("maintainer", "Looks good and/or fine")
    repo.open_issue().comment("maintainer", "/drci help")
    assert runner.settle() == 0


def test_rerun_obeys_roles_and_promises_no_longer_wait_than_it_has(repo, runner):
    pr = repo.open_pull()
    run = pr.start_run(jobs=["unit", "slow"])
    run.finish("unit", "failure", BROKEN)
    assert "Repeat the command" in command(runner, pr, "maintainer", "/drci rerun")
    run.finish("slow")
    assert "write access" in command(runner, pr, "passer-by", "/drci rerun")
    assert run.attempt == 1
    assert command(runner, pr, "maintainer", "/drci rerun") == ""
    assert run.running == ["unit"]


@pytest.mark.parametrize(
    "text", ["known abc #1", "approve abcdef1", "compare abc", "bisect abc", "mute"]
)
def test_what_needs_stored_state_is_refused_with_the_reason(repo, runner, text):
    reply = command(runner, repo.open_pull(), "maintainer", f"/drci {text}")
    assert "needs the drci GitHub App" in reply and "remembers nothing" in reply


def test_it_names_the_pull_request_that_broke_main_from_the_runs_that_exist(repo, runner):
    for number in (101, 102):
        repo.push("main", {"a.py": str(number)}, f"Change a (#{number})")
        repo.ci({"unit": BROKEN})
    runner.skip()
    pr = repo.open_pull()
    pr.ci({"unit": BROKEN})
    runner.settle()
    assert "broken on main by #101" in check_of(pr).summary


def test_gpu_time_that_needs_a_budget_is_refused(github, tmp_path, caplog):
    repo = adopt(github, SUITE + "[retries]\ngpu_minutes_per_day = 60\n")
    pr = repo.open_pull(fork=False)
    reply = command(Runner(repo, tmp_path), pr, "contributor", "/te-ci")
    assert "budget" in reply and not repo.dispatches
    assert "retries.gpu_minutes_per_day limits each run" in caplog.text


def test_a_fork_runs_only_the_head_that_a_maintainer_could_have_seen(github, repo, runner):
    pr = repo.open_pull()
    pr.comment(BOT, f"/drci approve {pr.head}")
    assert "not been approved" in command(runner, pr, "contributor", "/te-ci")

    seen = pr.comment("maintainer", "/te-ci")
    pr.push({"train.py": "something else"})
    runner.settle()
    assert "may have changed" in said(pr, f"reply {seen.id}")[0]
    assert not repo.dispatches

    assert command(runner, pr, "maintainer", "/te-ci") == ""
    assert [run.inputs["head"] for run in repo.dispatches] == [pr.head]


def test_it_waits_for_its_cells_and_then_for_the_base(repo, patient):
    def be_the_gpu_runner():
        for index, log in enumerate([BROKEN, ""]):
            wait_for(lambda index=index: len(repo.dispatches) > index)
            repo.dispatches[index].finish("cell", "failure" if log else "success", log)

    pr = repo.open_pull()
    with meanwhile(be_the_gpu_runner):
        command(patient, pr, "maintainer", "/te-ci")
    assert "1 failure comes from this PR" in said(pr)[0]
    assert [bool(run.inputs["head"]) for run in repo.dispatches] == [True, False]


def test_cells_outlive_the_job_that_started_them(repo, runner):
    pr = repo.open_pull()
    command(runner, pr, "maintainer", "/te-ci")
    command(runner, pr, "maintainer", "/te-ci")
    (cancelled,) = repo.dispatches
    command(runner, pr, "maintainer", "/drci cancel")
    command(runner, pr, "maintainer", "/te-ci")
    pr.push({"train.py": "steps = 3\n"})
    command(runner, pr, "maintainer", "/te-ci")
    _, superseded, last = repo.dispatches
    assert (cancelled.conclusion, superseded.conclusion) == ("cancelled", "cancelled")

    last.finish("cell")
    assert runner.settle() == 0
    runner.succeed("schedule")
    assert check_of(pr).conclusion == "success"


def test_the_first_manual_run_finds_what_is_already_open(github, repo, runner):
    failing, conflicting = repo.open_pull(), repo.open_pull({"train.py": "ours"})
    failing.ci({"unit": BROKEN})
    repo.push("main", {"train.py": "theirs"})
    runner.succeed("workflow_dispatch")
    assert BROKEN in said(failing)[0] and "conflict" in said(conflicting)[0]
    before = writes(github)
    runner.succeed("schedule")
    assert writes(github) == before


def test_a_pull_request_that_refuses_a_comment_does_not_hold_up_the_others(github, repo, runner):
    other, locked = repo.open_pull(), repo.open_pull()
    for pr in other, locked:
        pr.ci({"unit": BROKEN})
    github.fail("POST", f"/issues/{locked.number}/comments", 403, times=9, message="It is locked")
    runner.run("schedule", {})
    assert said(other) and not said(locked)


def test_a_pull_request_that_refuses_a_comment_does_not_stop_the_reminders(github, tmp_path):
    github.clock = Clock(timedelta(days=-10))
    repo = adopt(github, "")
    stale = repo.open_pull()
    stale.ci({"unit": None})
    repo.push("main", {"other.py": "x = 1"})
    github.advance(timedelta(days=10, minutes=-5))
    locked = repo.open_pull()
    locked.ci({"unit": BROKEN})
    github.fail("POST", f"/issues/{locked.number}/comments", 403, times=9, message="It is locked")
    Runner(repo, tmp_path).run("schedule", {})
    assert said(stale, "reminder")


def test_a_stale_pass_gets_one_reminder_and_stays_held_until_a_fresh_run(github, tmp_path):
    github.clock = Clock(timedelta(days=-10))
    repo = adopt(github, "[stale]\nhold_check = true\n")
    pr = repo.open_pull()
    pr.ci({"unit": None})
    repo.push("main", {"other.py": "x = 1"})
    github.advance(timedelta(days=10, minutes=-5))
    runner = Runner(repo, tmp_path)

    runner.succeed("schedule")
    runner.succeed("schedule")
    command(runner, pr, "contributor", "/drci refresh")
    assert len(said(pr, "reminder")) == 1
    assert json.loads(check_of(pr).text.strip("`json\n"))["stale"]

    pr.update_branch()
    pr.ci({"unit": None})
    runner.settle()
    assert not said(pr, "reminder") and check_of(pr).conclusion == "success"


def test_mistakes_in_the_workflow_get_one_line(github, repo, runner):
    repo.open_pull().ci({"unit": BROKEN})
    assert "use one of workflow_run" in complaint(runner.run("pull_request_target", {}))
    runner.permissions["pull_requests"] = "read"
    assert "`permissions`" in complaint(runner.run("schedule", {}))
    runner.inputs["wait-minutes"] = "1h"
    assert "give a whole number" in complaint(runner.run("schedule", {}))
    assert "use `drci pr`" in complaint(invoke(environment(github), "action"))


def test_a_private_system_that_failed_stays_due_over_several_pushes(repo, runner):
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    repo.status(pr.head, "te-ci", "failure")
    runner.settle()
    for typo in "ab":
        pr.push({"README.md": typo})
        pr.ci({"unit": None})
        runner.settle()
        assert check_of(pr).title == "⏳ Waiting for te-ci"

    repo.status(pr.head, "te-ci", "success")
    runner.settle()
    assert check_of(pr).conclusion == "success"


@pytest.mark.parametrize("system", ["buildkite", "gitlab", "jenkins", "azure"])
def test_it_reads_and_retries_the_jobs_of_another_system(github, repo, runner, system):
    ci = getattr(github, system)
    runner.inputs |= {f"{system}-token": ci.token, "ci-projects": ci.settings(repo)["ci_projects"]}
    runner.env[f"DRCI_{system.upper()}_URL"] = ci.url
    pr = repo.open_pull()
    pr.ci({"unit": None})
    ci.run(pr, {"gpu": OUTAGE})
    runner.settle()
    assert ci.retried == ["gpu"]
    ci.finish_all()
    runner.settle()
    assert ci.retried == ["gpu"] and check_of(pr).conclusion == "success"
