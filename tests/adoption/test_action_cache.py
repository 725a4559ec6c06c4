"""The Action reads each log, artifact and job list of a commit once, and is as right as the App."""

import base64
import lzma
import random
import re
from collections import Counter
from datetime import timedelta

import pytest

from drci.bot import notes
from drci.bot.standalone import action, cache, waiting
from drci.bot.standalone.packing import Entry, packed, unpacked
from drci.report.check import json_in
from tests.adoption.adopter import adopt, check_of, command, meanwhile, said
from tests.adoption.runner import Runner
from tests.adoption.user import BROKEN, OUTAGE
from tests.bot.stories import NO_RETRIES, configure, junit
from tests.fake_github.clock import Clock
from tests.fake_github.story.runs import TOO_LONG, play
from tests.harness import wait_for

OTHER = "KeyError: 'scale'"
RULE = '[[rules]]\nname = "shapes"\ncategory = "lint"\npattern = "shapes do not align"\n'


@pytest.fixture
def repo(github):
    github.clock = Clock(timedelta(hours=-1))
    return adopt(github)


@pytest.fixture
def runner(repo, tmp_path, monkeypatch):
    """Its Action keeps what it has read, however little."""
    monkeypatch.setattr(cache, "FEWEST_NOTES", 1)
    runner = Runner(repo, tmp_path)
    runner.triggers["workflow_run"] = {"workflows": ["CI", "Docs", "GPU"], "types": ["completed"]}
    return runner


@pytest.fixture
def pr(repo, runner):
    """Its failure is kept, and another workflow has since ended unheard."""
    pr = repo.open_pull()
    pr.ci({"unit": BROKEN})
    runner.settle()
    pr.ci({"build": None}, "Docs")
    assert kept_on(pr)
    return pr


def kept_on(pr):
    checks = pr.repo.check_runs.values()
    return [each for each in checks if (each.name, each.head_sha) == ("drci cache", pr.head)]


def asked(github, route):
    return Counter(call.path for call in github.requests if re.search(route, call.path))


def readings(pr, name="unit"):
    first = next(run for run in pr.repo.runs.values() if run.head == pr.head).attempts[0]
    return asked(pr.repo.github, f"/jobs/{first.jobs[name].id}/logs").total()


def last_end(github):
    return [d for d in github.deliveries if (d.event, d.action) == ("workflow_run", "completed")][
        -1
    ]


def findings(pr):
    return [(f["verdict"], f["category"]) for f in json_in(check_of(pr).text)["findings"]]


def test_each_file_and_list_is_read_once_and_the_comment_is_the_same(github, repo, runner):
    repo.ci({"a": BROKEN, "b": None}, name="GPU")
    runner.skip()
    pr = repo.open_pull()
    for name, results in [("GPU", {"a": BROKEN, "b": ""}), ("CI", {"unit": OTHER})]:
        run = pr.start_run(name, list(results))
        run.upload("junit-b", junit(test_b="TypeError: no length"))
        run.upload("test-results-a", b"not a zip")
        play(run, results)
        runner.settle()
    pr.ci({"build": None}, "Docs")
    runner.settle()
    from_the_cache = said(pr), check_of(pr).text

    assert set(asked(github, r"/(logs|zip|jobs)$").values()) == {1}
    assert "no length" in said(pr)[0] and "test-results-a" in said(pr)[0]
    command(runner, pr, "maintainer", "/drci refresh")
    assert set(asked(github, r"/(logs|zip|jobs)$").values()) >= {2}
    assert (said(pr), check_of(pr).text) == from_the_cache


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_missed_or_rerun_it_ends_where_the_app_does(repo, runner, drci, seed):
    def end(run, name):
        log = chance.choice([None, BROKEN, OTHER])
        if log and chance.random() < 0.5:
            run.upload(f"junit-{name}", junit(**{f"test_{name}": "TypeError: no length"}))
        play(run, {name: log})

    chance, workflows = random.Random(seed), ["CI", "Docs", "GPU"]
    configure(repo, NO_RETRIES)
    repo.install()
    for run in [repo.start_run(name, ["a", "b"]) for name in workflows]:
        end(run, "a")
        end(run, "b")
    pr = repo.open_pull()
    runs, reruns = [pr.start_run(name, ["a", "b"]) for name in workflows], 2
    runner.skip()
    while running := [(run, name) for run in runs for name in run.running]:
        run, name = chance.choice(running)
        end(run, name)
        chance.choice([runner.settle, runner.settle, runner.skip])()
        if run.conclusion == "failure" and (reruns := reruns - 1) >= 0:
            run.rerun()
    runner.succeed("workflow_run", last_end(repo.github).payload)
    of_the_action = json_in(check_of(pr).text)

    drci.settle()
    assert kept_on(pr) and check_of(pr).app is repo.github.app
    assert of_the_action == json_in(check_of(pr).text)


def test_a_small_project_gets_no_second_check(repo, tmp_path):
    runner, pr = Runner(repo, tmp_path), repo.open_pull()
    pr.ci({"unit": BROKEN, "lint": OTHER})
    runner.settle()
    assert said(pr) and not kept_on(pr)


def test_the_cache_is_neither_a_job_nor_a_pass(runner, pr):
    runner.settle()
    assert {check.conclusion for check in kept_on(pr)} == {"neutral"}
    assert sum(json_in(check_of(pr).text)["jobs"].values()) == 2 and readings(pr) == 1


def test_a_rerun_is_read_and_so_is_one_on_the_base(repo, runner):
    base, pr = repo.ci({"unit": BROKEN}), repo.open_pull()
    run = pr.ci({"unit": BROKEN})
    runner.settle()
    assert check_of(pr).conclusion == "success"

    run.rerun().finish("unit", "failure", OTHER)
    runner.settle()
    assert check_of(pr).conclusion == "failure" and OTHER in said(pr)[0]

    base.rerun().finish("unit", "failure", OTHER)
    pr.ci({"build": None}, "Docs")
    runner.settle()
    from_the_cache = said(pr)
    assert {verdict for verdict, _ in findings(pr)} == {"trunk"}
    command(runner, pr, "maintainer", "/drci refresh")
    assert said(pr) == from_the_cache


def test_a_late_event_for_an_earlier_head_changes_nothing(github, runner, pr):
    late = last_end(github)
    runner.skip()
    pr.push({"train.py": "steps = 3\n"})
    pr.ci({"unit": OTHER})
    runner.settle()
    runner.succeed(late.event, late.payload)
    assert OTHER in said(pr)[0] and BROKEN not in said(pr)[0]


def test_runs_that_overlap_lose_nothing_of_each_other(github, repo, runner, pr):
    """The second run does not see what the first has added, as if it had begun earlier."""
    unseen = {check.id: repo.check_runs.pop(check.id) for check in kept_on(pr)}
    runner.settle()
    repo.check_runs |= unseen
    pr.ci({"a": OTHER}, "GPU")
    runner.settle()
    assert readings(pr) == 2 and BROKEN in said(pr)[0] and OTHER in said(pr)[0]


def test_new_rules_read_the_logs_again(repo, runner, pr):
    repo.push("main", {".github/drci.toml": RULE})
    runner.settle()
    assert findings(pr) == [("new", "lint")]


def test_rules_that_change_while_it_waits_read_the_logs_again(repo, runner, pr, monkeypatch):
    def go_on():
        wait_for(lambda: gpu.running and "Could not resolve" in said(pr)[0])
        repo.push("main", {".github/drci.toml": RULE})
        gpu.finish("a")

    monkeypatch.setattr(waiting, "FIRST_PAUSE_SECONDS", 0.05)
    monkeypatch.setitem(vars(notes.CONFIG_FILE), "lasts", timedelta(microseconds=1))
    runner.inputs["wait-minutes"] = "1"
    runner.skip()
    gpu = pr.ci({"a": OUTAGE}, "GPU")
    with meanwhile(go_on):
        runner.settle()
    assert ("new", "lint") in findings(pr)


def test_a_job_that_timed_out_stays_failed_when_the_rules_change_in_a_run(
    repo, runner, monkeypatch
):
    def change_the_rules(scope, seconds, refresh):
        configure(repo, NO_RETRIES + RULE)
        scope.data.notes.drop(notes.CONFIG_FILE)
        refresh([pr.number])

    configure(repo, NO_RETRIES)
    pr = repo.open_pull()
    pr.start_run("CI", ["unit"]).finish("unit", "cancelled", "step 7", [TOO_LONG])
    runner.settle()
    pr.ci({"build": None}, "Docs")
    with monkeypatch.context() as patch:
        patch.setattr(action, "wait_for_results", change_the_rules)
        runner.settle()
    pr.ci({"a": None}, "GPU")
    runner.settle()
    assert findings(pr) == [("new", "timeout")]


def test_a_log_that_was_missing_is_asked_for_again(github, repo, runner):
    pr = repo.open_pull()
    pr.ci({"unit": BROKEN})
    github.fail("GET", "/logs$", 403)
    runner.succeed("schedule")
    pr.ci({"build": None}, "Docs")
    runner.settle()
    assert findings(pr) == [("new", "test_failure")]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_cache_that_github_refuses_does_not_fail_the_run(github, runner, pr, method, caplog):
    github.fail(method, "/check-runs$", 403)
    runner.settle()
    assert "the cache on" in caplog.text
    assert json_in(check_of(pr).text)["jobs"]["passed"] == 1
    assert findings(pr) == [("new", "test_failure")]


def forged(text):
    """A well-formed cache that says the job passed."""
    plain = lzma.decompress(base64.b64decode(text.split()[1])).decode()
    assert '\\"conclusion\\":\\"failure' in plain
    return as_text(plain.replace('\\"conclusion\\":\\"failure', '\\"conclusion\\":\\"success'))


def as_text(plain):
    return f"<!-- {base64.b64encode(lzma.compress(plain.encode(), preset=0)).decode()} -->"


@pytest.mark.parametrize("writer", ["commenter", "fork's job", "other app", "other version"])
def test_only_its_own_checks_are_believed(github, repo, runner, pr, writer):
    (own,) = kept_on(pr)
    output = {"title": own.title, "summary": own.summary, "text": forged(own.text)}
    if writer == "commenter":
        pr.comment("contributor", output["text"])
    elif writer == "other app":
        repo.check_run(pr.head, own.name, "neutral").update(
            output=output, external_id=own.external_id
        )
    else:
        run = next(run for run in repo.runs.values() if run.head == pr.head)
        external_id = "cache-0123456789abcdef" if writer == "other version" else "ca395085-040a"
        run.add_check(own.name, "neutral", output=output, external_id=external_id)
    runner.settle()
    assert findings(pr) == [("new", "test_failure")] and readings(pr) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: None,
        lambda text: text[: len(text) // 2],
        lambda text: text[:90] + text[90:100].swapcase() + text[100:],
        lambda text: as_text('[["answers", "1:0", "[]"]]'),
        lambda text: as_text('[["reading", "a", "{}"]]'),
        lambda text: as_text("[" * 100_000),
        lambda text: as_text(" " * 33_000_000 + "[]"),
    ],
)
def test_a_damaged_cache_costs_only_requests(runner, pr, damage, caplog):
    (own,) = kept_on(pr)
    own.text = damage(own.text)
    runner.settle()
    assert findings(pr) == [("new", "test_failure")] and readings(pr) == 2
    assert "is damaged" in caplog.text


def test_what_does_not_fit_is_kept_by_a_later_run(repo, runner, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1500)
    monkeypatch.setattr(cache, "MOST_CHECKS_WRITTEN", 2)
    pr = repo.open_pull()
    pr.ci({f"shard {n}": f"KeyError: '{'abcdef'[n] * 9}'" for n in range(6)})
    runner.settle()
    assert len(kept_on(pr)) == 2
    first = findings(pr)
    for _ in range(2):
        pr.ci({"build": None}, "Docs")
        runner.settle()
    assert len(kept_on(pr)) > 2 and findings(pr) == first and len(first) == 6


def test_no_secret_and_no_other_systems_log_is_kept(github, repo, runner):
    runner.secrets["CIRCLECI_TOKEN"] = github.circleci.token
    pr, secret = repo.open_pull(), "hf_" + "k7Qz" * 9
    github.circleci.job(repo, pr.head, "gpu", f"a private line\n{OTHER}")
    pr.ci({"unit": f"{BROKEN} for {secret}"})
    runner.settle()
    kept = "".join(str(lzma.decompress(base64.b64decode(c.text.split()[1]))) for c in kept_on(pr))
    assert OTHER in said(pr)[0] and BROKEN in kept
    assert secret not in kept and "scale" not in kept and "private" not in kept


@pytest.mark.parametrize("seed", range(10))
def test_notes_come_back_in_order_from_texts_that_fit(seed):
    chance, note = random.Random(seed), notes.WORKFLOW_FILE
    sizes = [chance.choice([0, 10, 300, 5000]) for _ in range(chance.randrange(30))]
    entries = [Entry(note, f"{n}:é", chance.randbytes(s).hex()) for n, s in enumerate(sizes)]
    texts = list(packed(entries, 2000))
    assert all(len(text) <= 2000 for text in texts)
    again = [entry for text in texts for entry in unpacked(text, {note.name: note})]
    assert again == [entry for entry in entries if len(entry.value) < 5000]
