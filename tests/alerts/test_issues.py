"""With `[alerts] issues = true`, each lasting trouble has one issue."""

import re

import pytest

from tests.bot.stories import (
    NO_RETRIES,
    ORDER,
    SHAPES,
    check_json,
    commit,
    configure,
    failing_pull,
    flake,
    open_pull,
    pytest_log,
)
from tests.harness import summary, writes
from tests.pages.stories import HARDWARE
from tests.report.stories import read

ALERTS = f"{NO_RETRIES}[alerts]\nissues = true\n"
EXIT = "##[error]Process completed with exit code 1."
WITH_A_GATE = """\
name: CI
on: [push, pull_request]
jobs:
  unit: {runs-on: gpu, steps: [{run: pytest}]}
  label: {runs-on: cpu, steps: [{uses: actions/labeler@v5}]}
  gate:
    needs: [unit]
    if: always()
    runs-on: cpu
    steps: [{run: 'test "${{ needs.unit.result }}" = success'}]
"""


@pytest.fixture
def repo(github, repo):
    github.app.permissions["issues"] = "write"
    configure(repo, ALERTS)
    repo.ci({"unit": None})
    return repo


def issues(repo, state=None):
    own = (each for each in repo.issues.values() if each.author == repo.github.bot_login)
    return [each for each in own if state in (None, each.state)]


def land(drci, repo, log, **others):
    drci.wait(minutes=10)
    commit(repo, {"unit": log, **others})
    drci.settle()


def state_changes(issue):
    return [each["state"] for each in issue.changes if "state" in each]


def test_a_breakage_has_one_issue_from_its_start_to_its_fix(drci, repo):
    culprit = open_pull(repo)
    culprit.merge()
    repo.ci({"unit": SHAPES})
    drci.settle()
    (issue,) = issues(repo)
    assert issue.title == "main is broken: tests/test_train.py::test_shapes"
    assert f"/pull/{culprit.number})" in issue.body and "shapes do not align" in issue.body
    assert "@" not in issue.body

    held, guilty = failing_pull(repo, SHAPES), failing_pull(repo, ORDER)
    drci.wait(minutes=1)
    assert issue.html_url in summary(held) and issue.html_url not in summary(guilty)
    assert check_json(held)["findings"][0]["alert"] == issue.number
    assert held.html_url in issue.body and guilty.html_url not in issue.body

    land(drci, repo, SHAPES, gpu=SHAPES)
    assert "`CI / gpu`" in issue.body
    edits = len(issue.changes)
    drci.sweep()
    assert len(issue.changes) == edits

    land(drci, repo, None, gpu=None)
    assert issues(repo) == [issue] and issue.state == "closed"
    assert "no longer" in issue.body and "shapes do not align" in issue.body
    assert issue.html_url not in summary(held) and not issue.comments


def test_a_pull_request_that_was_already_held_up_gets_the_link(drci, repo):
    configure(repo, NO_RETRIES)
    land(drci, repo, SHAPES)
    held = failing_pull(repo, SHAPES)
    drci.sweep()
    assert not issues(repo)
    configure(repo, ALERTS + 'mention = ["@acme/ci", "maintainer"]')
    drci.sweep()
    (issue,) = issues(repo)
    assert issue.html_url in summary(held) and issue.body.endswith("@acme/ci @maintainer")


def test_an_optional_job_breaks_nothing(drci, repo):
    configure(repo, ALERTS + '[jobs]\noptional = ["CI / nightly"]')
    land(drci, repo, None, nightly=SHAPES)
    drci.sweep()
    assert not issues(repo)


def test_a_host_with_faults_in_two_pull_requests(drci, repo):
    pulls = [open_pull(repo) for _ in range(3)]
    for pr, host, count in zip(pulls, ("gpu-17", "gpu-03", "gpu-17"), (0, 0, 1), strict=True):
        pr.ci({"unit": HARDWARE}, runner=host)
        drci.wait(days=2)
        assert len(issues(repo)) == count
    (issue,) = issues(repo)
    assert issue.title == "Hardware faults on gpu-17"
    assert [issue.html_url in summary(pr) for pr in pulls] == [True, False, True]

    drci.wait(days=3)
    drci.sweep()
    assert issue.state == "open"
    drci.wait(days=3)
    drci.sweep()
    assert issue.state == "closed"


def test_a_test_whose_flakes_pass_the_threshold(drci, repo):
    for count in (0, 0, 1, 1):
        flake(open_pull(repo).ci({"unit": ORDER}))
        drci.wait(hours=1)
        assert len(issues(repo)) == count
    (issue,) = issues(repo)
    assert issue.title == "Flaky: tests/test_train.py::test_order"
    assert "4 commits" in issue.body
    struck = failing_pull(repo, ORDER)
    land(drci, repo, ORDER)
    assert issue.html_url in summary(struck) and issues(repo) == [issue]

    land(drci, repo, None)
    drci.wait(days=8)
    drci.sweep()
    assert issue.state == "closed"


def test_a_flapping_job_has_one_issue_that_stays_open(drci, repo):
    for _ in range(6):
        land(drci, repo, SHAPES)
        land(drci, repo, None)
    (issue,) = issues(repo)
    assert state_changes(issue) == ["closed", "open"] and "a day" in issue.body
    drci.wait(days=1)
    drci.sweep()
    assert issue.state == "closed" and issue.body.count("no longer") == 1


def test_twenty_causes_at_once_make_six_issues(drci, repo):
    names = [f"test_{letter}" for letter in "abcdefghijklmnopqrst"]
    logs = {name: pytest_log(**{name: f"KeyError: '{name}'"}) for name in names}
    land(drci, repo, None, **logs)
    *own, overflow = issues(repo)
    assert len(own) == 5 and overflow.title == "More CI troubles than have an issue"
    told = " ".join([*(each.title for each in own), overflow.body])
    assert sorted(re.findall(r"::(test_\w)\b", told)) == names

    land(drci, repo, None, **dict.fromkeys(names))
    assert len(issues(repo)) == 6 and not issues(repo, "open")


@pytest.mark.parametrize("dismiss", ["close", "delete"])
def test_an_issue_that_a_person_ended_stays_so_until_the_cause_returns(drci, repo, dismiss):
    land(drci, repo, SHAPES)
    (issue,) = issues(repo)
    getattr(issue, dismiss)()
    for log in (SHAPES, None, SHAPES, None):
        land(drci, repo, log)
        drci.sweep()
    assert issues(repo) == [issue] and not issue.changes

    drci.wait(days=2)
    drci.sweep()
    land(drci, repo, SHAPES)
    (current,) = (each for each in issues(repo, "open") if not each.deleted)
    assert (current is issue) == (dismiss == "close")


def test_a_lost_answer_makes_no_second_issue(github, drci, repo):
    github.fail("POST", "/issues$", 502, after_effect=True)
    land(drci, repo, SHAPES)
    drci.wait(minutes=5)
    (issue,) = issues(repo)
    land(drci, repo, None)
    assert issue.state == "closed"


def test_an_issue_whose_opening_went_unanswered_closes_with_its_cause(github, drci, repo):
    github.fail("POST", "/issues$", 502, after_effect=True)
    land(drci, repo, SHAPES)
    commit(repo, {"unit": None})
    drci.wait(minutes=5)
    (issue,) = issues(repo)
    assert issue.state == "closed"

    github.fail("PATCH", f"/issues/{issue.number}$", 502, after_effect=True)
    land(drci, repo, SHAPES)
    commit(repo, {"unit": None})
    drci.wait(days=2)
    drci.sweep()
    assert state_changes(issue) == ["closed", "open", "closed"]


def test_an_unanswered_closing_is_not_taken_for_a_persons(github, drci, repo):
    land(drci, repo, SHAPES)
    (issue,) = issues(repo)
    github.fail("PATCH", f"/issues/{issue.number}$", 502, after_effect=True)
    land(drci, repo, None)
    land(drci, repo, SHAPES)
    assert state_changes(issue) == ["closed", "open"]


def test_a_lost_answer_does_not_replace_a_deleted_issue_twice(github, drci, repo):
    land(drci, repo, SHAPES)
    land(drci, repo, None)
    issues(repo)[0].delete()
    github.fail("POST", "/issues$", 502, after_effect=True)
    land(drci, repo, SHAPES)
    drci.wait(minutes=5)
    assert len(issues(repo, "open")) == 1


def test_an_issue_closes_after_issues_were_turned_off_for_a_while(drci, repo):
    land(drci, repo, SHAPES)
    repo.has_issues = False
    land(drci, repo, None)
    drci.wait(days=2)
    drci.sweep()
    repo.has_issues = True
    drci.sweep()
    assert [issue.state for issue in issues(repo)] == ["closed"]


@pytest.mark.parametrize("error", ["", "ValueError: no rows\n"])
def test_a_cause_keeps_its_issue_under_a_new_rule(drci, repo, error):
    log = f"the dataset is stale\n{error}{EXIT}"
    land(drci, repo, log)
    (issue,) = issues(repo)
    title, rule = issue.title, 'name = "old"\npattern = "is stale"\ncategory = "dependency"'
    configure(repo, f"{ALERTS}[[rules]]\n{rule}")
    land(drci, repo, log)
    held = failing_pull(repo, log)
    drci.wait(minutes=2)
    assert issue.title == "main is broken: the dataset is stale" and issue.html_url in summary(held)

    configure(repo, ALERTS)
    drci.sweep()
    assert issues(repo) == [issue] and issue.title == title and not state_changes(issue)


def test_a_job_that_is_made_optional_no_longer_breaks_the_branch(drci, repo):
    land(drci, repo, None, nightly=SHAPES)
    configure(repo, ALERTS + '[jobs]\noptional = ["CI / nightly"]')
    drci.settle()
    assert [issue.state for issue in issues(repo)] == ["closed"]


def test_neither_a_gate_nor_a_chore_is_called_flaky(drci, repo):
    repo.push("main", {".github/workflows/ci.yml": WITH_A_GATE})
    jobs = ["unit", "label", "gate"]
    for _ in range(3):
        again = open_pull(repo).ci(dict.fromkeys(jobs, EXIT)).rerun()
        for job in jobs:
            again.finish(job)
        drci.sweep()
    assert [issue.title for issue in issues(repo)] == ["Flaky: CI / unit"]


def test_a_hosted_runner_is_no_host(drci, repo):
    for _ in range(2):
        open_pull(repo).ci({"unit": HARDWARE}, runner="GitHub Actions 2")
    drci.sweep()
    assert not issues(repo)


def test_a_run_of_the_merge_queue_counts_for_its_pull_request(drci, repo):
    first, second = open_pull(repo), open_pull(repo)
    for pr, log in [(first, ORDER)] * 3 + [(first, HARDWARE), (second, HARDWARE)]:
        pr.push({f"{pr.number}.py": pr.head})
        entry = pr.enqueue()
        flake(entry.ci({"unit": log}, runner="gpu-17"))
        drci.wait(minutes=2)
        entry.destroy()
    assert [issue.title for issue in issues(repo)] == ["Hardware faults on gpu-17"]


def test_a_status_of_another_system_breaks_the_branch(drci, repo):
    def land_with(state):
        sha = commit(repo)
        drci.wait(minutes=1)
        repo.status(sha, "buildkite/gpu", state)
        drci.wait(minutes=1)

    land_with("success")
    land_with("failure")
    (issue,) = issues(repo)
    assert issue.title == "main is broken: buildkite/gpu"
    land_with("success")
    assert issue.state == "closed"


def test_a_strangers_issue_with_our_marker_is_not_taken_for_ours(github, drci, repo):
    land(drci, repo, SHAPES)
    (ours,) = issues(repo)
    other = github.create_repo("acme/other", {".github/drci.toml": ALERTS})
    github.expire_tokens()
    forged = other.open_issue()
    forged.body = ours.body
    land(drci, other, SHAPES)
    assert len(issues(other)) == 1 and not forged.changes


def test_an_installation_without_the_permission_goes_on_working(github, drci, repo, caplog):
    github.app.permissions["issues"] = "read"
    github.expire_tokens()
    land(drci, repo, SHAPES)
    held = failing_pull(repo, SHAPES)
    drci.sweep()
    assert held.check.conclusion == "success" and not issues(repo)
    assert "drci doctor" in caplog.text

    github.app.permissions["issues"] = "write"
    drci.sweep()
    assert issues(repo)[0].html_url in summary(held)


def test_shadow_mode_opens_none(github, start_drci, repo):
    drci = start_drci(shadow=True)
    land(drci, repo, SHAPES)
    drci.sweep()
    assert not writes(github)


def test_names_that_strangers_wrote_stay_text(drci, repo):
    configure(repo, 'languages = ["en", "zh"]\n' + ALERTS)
    for _ in range(2):
        open_pull(repo).ci({"@boss [x](http://a.b) #1": HARDWARE}, runner="@boss <b>`" + "x" * 300)
    drci.wait(minutes=1)
    (issue,) = issues(repo)
    assert "@" not in issue.title and "硬件" in issue.body
    shown = read(issue.body)
    assert "@" not in shown.prose and all(url.startswith(repo.html_url) for url in shown.links)
