"""Unknown answers, reruns, roles, a tried config, and repositories with nothing to say."""

import json
import random
from dataclasses import replace

import pytest

from drci.config import parse_config
from drci.history.hindsight import RuleMatch, Trial
from drci.model import Reason, Role
from drci.report.replay import RENDERERS, render
from drci.report.replay.results import Lack
from drci.report.replay.wording import cause_and_cure, replay_words
from drci.verdict import REASONS
from drci.verdict.setup import Setup
from drci.workflow_files import Change
from tests.hindsight.stories import BUG, BUILD_ERROR, CONFIG, OTHER, UNIT, Project

ON_GPUS = {"labels": ["big"], "minutes": 30}
WORKFLOWS = {
    ".github/workflows/ci.yml": """
name: CI
on: [pull_request, push]
jobs:
  unit: {runs-on: big, steps: [{run: pytest}]}
  nightly: {runs-on: big, continue-on-error: true, steps: [{run: pytest}]}
  slow: {runs-on: big, if: "github.actor != 'bot'", steps: [{run: pytest}]}
  all-green:
    runs-on: small
    needs: [unit]
    if: always()
    steps: [{uses: re-actors/alls-green@release/v1}]
""",
    ".github/workflows/kernels.yml": """
name: Kernels
on: {pull_request: {paths: ["kernels/**"]}}
jobs:
  test: {runs-on: big, steps: [{run: pytest}]}
""",
}


def failed_keys(project, sha):
    return frozenset(job.key for job in project.data.jobs.failed_on(sha))


def test_unknown_answers_are_counted_by_reason_and_expired_logs_apart(project):
    project.merge(None)
    for _ in range(2):
        pr = project.open()
        pr.ci({"unit": None, "gpu": BUG})
        project.close(pr, "close")
    cancelled = project.open()
    cancelled.start_run("CI", ["unit"]).cancel()
    project.close(cancelled, "close")
    old = project.open()
    old.ci({"unit": BUG}).expire()
    project.close(old, "close")

    expired = failed_keys(project, old.head)
    found = project.json(expired=expired)
    reasons = [(each["reason"], each["pulls"]) for each in found["unknown"]["reasons"]]
    assert reasons == [("no_base_result", [3, 2]), ("cancelled", [4])]
    assert (found["unknown"]["share"], found["expired"]["pulls"]) == (0.75, [5])
    assert [(each["pull"], each["answer"]) for each in found["pulls"]][-2:] == [
        (2, "unknown"),
        (1, "clear"),
    ]
    text = project.text(expired=expired)
    assert "Unknown: 3 of 4 PRs (75%)" in text and "Run these jobs on pushes" in text


def test_an_expired_log_of_the_base_is_no_fault_of_the_set_up(project):
    base = project.push()
    project.repo.ci({"unit": BUG}).expire()
    project.merge(BUG)
    found = project.json(expired=failed_keys(project, base))
    assert (found["expired"]["pulls"], found["unknown"]["count"]) == ([1], 0)


def test_tests_that_a_broken_base_held_up_are_a_reason_without_a_finding(project):
    project.push()
    project.on_main(BUILD_ERROR)
    project.merge(BUILD_ERROR)
    assert project.json()["pulls"][0]["unknown_because"] == ["held_by_base"]


def test_each_reason_for_unknown_has_its_own_remedy():
    doubts = [why for why in Reason if REASONS[why].verdict != "new" and not REASONS[why].excuses]
    by_rerun = {w for w in (*doubts, *Lack) if cause_and_cure(w)[1] == replay_words().cure_by_rerun}
    assert by_rerun == {w for w in doubts if REASONS[w].is_tentative} | {Reason.FLAKE_STRUCK_TWICE}


def test_only_reruns_that_the_verdict_foretold_are_futile(project):
    project.close(project.open(BUG, BUG, BUG, **ON_GPUS), "close")
    project.close(project.open(BUILD_ERROR, BUILD_ERROR, **ON_GPUS), "close")
    project.close(project.open(OTHER, OTHER, OTHER, None, **ON_GPUS), "close")
    project.push()
    project.on_main(BUG)
    project.merge(BUG, BUG, BUG, **ON_GPUS)

    reruns = project.json()["reruns"]
    assert reruns["futile"] == {"count": 4, "hours": 2, "gpu_hours": 16}
    assert reruns["confirming"] == {"count": 1, "hours": 0.5, "gpu_hours": 4}
    assert "helped: 16.0 GPU-hours" in project.text() and "runner_gpus" not in project.text()


def test_a_rerun_that_cleared_a_flake_beside_the_base_s_failure_did_help(project):
    project.push()
    project.on_main(BUG)
    both = "\n".join([OTHER.splitlines()[0], BUG.replace("1 failed", "2 failed")])
    project.merge(both, BUG, **ON_GPUS)
    assert project.json()["reruns"]["futile"]["count"] == 0


def test_without_known_gpus_it_says_how_to_count_them(project):
    project.merge(BUILD_ERROR, BUILD_ERROR, minutes=30)
    assert "0.5 runner-hours in 1 rerun" in project.text() and "runner_gpus" in project.text()


def run_workflows(pr):
    for run in pr.trigger():
        while run.running:
            run.finish(run.running[0])


def test_the_block_of_roles_can_be_pasted_and_holds_up_no_pull_request(github, drci):
    project = Project(github, drci, files=WORKFLOWS)
    for number in range(3):
        pr = project.open(files={f"kernels/k{number}.py": ""})
        run_workflows(pr)
        project.close(pr)
    roles = project.json()["roles"]
    assert (roles["required"], roles["optional"]) == ([UNIT], ["CI / nightly"])
    assert (roles["gates"], roles["left_out"]) == (
        ["CI / all-green"],
        ["CI / slow", "Kernels / test"],
    )
    assert project.text().endswith(roles["toml"])

    project.repo.push("main", {".github/drci.toml": CONFIG + roles["toml"]})
    pr = project.open(files={"train.py": ""})
    run_workflows(pr)
    project.close(pr)
    before, after = ({j.name: j.role for j in c.summary.jobs} for c in project.closed[-2:])
    assert after.items() < before.items()
    assert (project.closed[-1].summary.answer, project.closed[-1].summary.unmatched_globs) == (
        "clear",
        (),
    )


def test_roles_keep_the_config_and_what_only_a_failure_showed(github, drci):
    project = Project(github, drci, CONFIG + '[jobs]\noptional = ["CI / docs*"]\n')
    jobs = {"unit": None, "docs (html)": None, "canary": None}
    for more in ({"canary": BUG}, {"rare": None}, {}):
        pr = project.open()
        pr.ci(jobs | more, may_fail=["canary"])
        project.close(pr)
    roles = project.json()["roles"]
    assert (roles["required"], roles["optional"]) == ([UNIT], ["CI / docs*", "CI / canary"])
    assert roles["left_out"] == ["CI / rare"]


def test_any_name_becomes_a_glob_that_fits_it_alone(project):
    project.merge(None)
    (closed,), chance = project.closed, random.Random(1)
    for _ in range(30):
        letters = "ab*?[]!-^\"'\\ \t\n\x1b\x7f\u202e\u2028é😀#"
        names = {"".join(chance.choices(letters, k=chance.randint(1, 4))) for _ in range(20)}
        roles = {name: chance.choice([Role.OPTIONAL, Role.GATE]) for name in sorted(names)}
        jobs = [replace(closed.summary.jobs[0], name=n, role=role) for n, role in roles.items()]
        odd = replace(closed, summary=replace(closed.summary, jobs=tuple(jobs)))
        block = project.json(closed=[odd])["roles"]["toml"]
        setup = Setup(Change(1, "main", "topic", False, ()), parse_config(block.encode()))
        assert {name: setup.configured([name])[0] for name in names} == roles
        assert block.replace("\n", "").isprintable()


def test_a_tried_config_lists_what_it_changes_and_warns_of_loose_rules(github, drci):
    project = Project(github, drci)
    project.repo.ci({"unit": None, "canary": None})
    tried = CONFIG + (
        '[jobs]\noptional = ["CI / canary", "CI / typo"]\n'
        '[[rules]]\nname = "lease"\npattern = "lease .* is broken"\ncategory = "infra"\n'
    )
    for config in (CONFIG, tried):
        project.repo.push("main", {".github/drci.toml": config + "\n"})
        project.repo.ci({"unit": None, "canary": None})
        for results in ({"unit": "sync-tool: lease 41 is broken"}, {"canary": BUG}):
            pr = project.open()
            pr.ci({"unit": None, "canary": None} | results)
            project.close(pr, "close")
    pairs = zip(project.closed[:2], project.closed[2:], strict=True)
    closed = [replace(old, with_config=new.summary) for old, new in pairs]
    passed = closed[0].summary.jobs[0]
    match = RuleMatch("lease", passed, "lease 3 is broken, renewing")
    trial = Trial("new.toml", parse_config(tried.encode()), [match, match], passing_logs=9)

    found = project.json(closed=closed, trial=trial)["config"]
    assert {tuple(each.values())[:4] + tuple(each["pulls"]) for each in found["changes"]} == {
        ("answer", None, "blocked", "unknown", 1),
        ("answer", None, "blocked", "clear", 2),
        ("verdict", UNIT, "new", "infra", 1),
        ("verdict", "CI / canary", "new", None, 2),
        ("category", UNIT, "unknown", "infra", 1),
        ("role", "CI / canary", "required", "optional", 1, 2),
    }
    for format in ("text", "html"):
        shown = render(project.review(closed=closed, trial=trial), format)
        assert "matches passing jobs, 1 of the 9" in shown and "CI / typo" in shown


@pytest.mark.parametrize("format", RENDERERS)
def test_nothing_to_replay_gets_a_plain_sentence(project, format):
    def says(sentence, **more):
        shown = render(project.review(**more), format)
        said = json.loads(shown)["note"] if format == "json" else shown
        return (
            sentence in said and "Hindsight" not in said and (format == "html" or "\n" not in said)
        )

    assert says("acme/trainer has no closed pull requests")
    project.close(project.open(), "close")
    assert says("No CI results were found")
    project.closed.clear()
    old = project.open()
    old.ci({"unit": BUG}).expire()
    project.close(old, "close")
    assert says("have expired", expired=failed_keys(project, old.head))


def test_a_stranger_s_text_cannot_steer_the_terminal(project):
    hostile = "\x1b]0;owned\x07\x1b[2J\x9b1m\u202e\rfake"
    project.repo.ci({hostile: None})
    pr = project.open(title=hostile)
    pr.ci({hostile: BUG})
    project.close(pr)
    project.repo.ci({hostile: None})
    text = project.text(left_out={9: hostile})
    assert "Blame that hindsight refutes" in text and "#9 was not replayed" in text
    assert text.replace("\n", "").isprintable()
