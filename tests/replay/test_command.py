"""What `drci replay` costs, keeps and says when things go wrong."""

import gzip
import io
import json
import os
import pty
import resource
import signal
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress

import pytest

from drci.bot.standalone.replay import runs, selection
from tests.adoption.user import complaint
from tests.bot.stories import ORDER, SHAPES, commit, configure, flake, junit, open_pull
from tests.harness import writes
from tests.replay.owner import closed, later, merged, proposed

COMMAND = [sys.executable, "-m", "drci", "replay", "acme/trainer"]
RULE = '[[rules]]\nname = "{}"\npattern = "{}"\ncategory = "infra"\n'


def history(repo, pulls=3):
    repo.ci({"unit": None})
    return {closed(proposed(repo, SHAPES)): ("blocked", "new") for _ in range(pulls)}


def fetched_again(owner):
    """All but the lists that show what is new."""
    lists = ("/repos/acme/trainer", "/pulls", "/actions/runs", "/trainer/commits")
    return [call.path for call in owner.requests if not call.path.endswith(lists)]


def as_a_process(env, *options, **how):
    return subprocess.run([*COMMAND, *options], env=env, capture_output=True, **how)


def cached(owner):
    return [path for path in owner.cache.glob("replay*/**/*") if path.is_file()]


def test_a_second_run_asks_only_what_is_new_and_nothing_is_written(owner, github, repo):
    expected = history(repo)

    assert (owner.replay(), writes(github)) == (expected, [])
    assert (owner.replay(), fetched_again(owner)) == (expected, [])


def test_a_later_run_picks_up_a_closing_and_the_rerun_of_an_old_run(owner, github, repo):
    expected, pr = history(repo, 1), open_pull(repo)
    run = pr.ci({"unit": ORDER})
    later(github, days=5)
    owner.replay()
    flake(run)
    later(github, days=5)
    owner.replay()
    merged(pr)

    assert owner.replay() == expected | {pr.number: ("unrelated", "flaky")}


def test_last_counts_by_the_time_of_closing_and_may_grow(owner, github, repo):
    repo.ci({"unit": None})
    pulls = [proposed(repo) for _ in range(3)]
    for pr in reversed(pulls):
        closed(pr)
        later(github, days=40)
    pulls[2].comment("contributor", "Still relevant?")

    assert list(owner.replay("--last", 1)) == [pulls[0].number]
    assert owner.replay("--last", 50) == {pr.number: ("clear",) for pr in pulls}


def test_runs_beyond_the_cap_of_a_search_are_found(owner, github, repo, monkeypatch):
    github.most_runs_found = 2
    monkeypatch.setattr(runs, "MOST_RESULTS_OF_A_SEARCH", 2)
    expected = history(repo, 5)

    assert owner.replay() == expected


def test_frequent_runs_of_main_are_not_all_read_but_a_flake_among_them_is(
    owner, github, repo, monkeypatch
):
    monkeypatch.setattr(selection, "FEWEST_OTHER_RUNS", 1)
    flake(repo.ci({"unit": SHAPES}, event="schedule"))
    for _ in range(20):
        later(github, hours=1)
        commit(repo)
        repo.ci({"unit": None}, event="schedule")
    number = closed(proposed(repo, SHAPES))

    assert owner.replay()[number][1] == "flaky"
    assert sum(call.path.endswith("/jobs") for call in owner.requests) <= 6


def test_the_cache_is_private_and_holds_no_secret(owner, repo):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    pr = repo.open_pull({"a.py": f"KEY = '{secret}'\n"}, body=f"use {secret}")
    run = pr.start_run(jobs=["unit"])
    run.upload("junit", junit(test_login=f"KeyError: {secret}"))
    run.finish("unit", "failure", f"{secret} {owner.token}\n{SHAPES}", [f"with {secret}"])
    closed(pr)

    owner.replay()

    contents = [gzip.decompress(path.read_bytes()) for path in cached(owner)]
    (packed,) = (each for each in contents if each.startswith(b"PK"))
    everything = b"".join([*contents, zipfile.ZipFile(io.BytesIO(packed)).read("junit.xml")])
    assert b"test_shapes" in everything and b"test_login" in everything
    assert secret.encode() not in everything and owner.token.encode() not in everything
    folders = {folder for path in cached(owner) for folder in path.parents[:3]}
    assert not any(path.stat().st_mode & 0o077 for path in [*cached(owner), *folders])


@pytest.mark.parametrize(
    "damage", [lambda c: c[: len(c) // 2], lambda c: b"", lambda c: c[:12] + b"\xff" + c[13:]]
)
def test_a_damaged_cache_is_fetched_again(owner, repo, damage):
    expected = history(repo, 1)
    owner.replay()
    for path in cached(owner)[::2]:
        path.write_bytes(damage(path.read_bytes()))

    assert owner.replay() == expected


def test_it_works_where_nothing_can_be_cached(owner, repo):
    expected = history(repo, 1)
    owner.cache.parent.write_text("a file")

    assert "nothing is cached" in owner.run().stderr
    assert owner.replay() == expected


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_full_disk_stops_it_and_is_not_taken_for_an_unreadable_log(owner, repo, is_cached):
    closed(proposed(repo, "a line\n" * 20_000 + SHAPES))
    if is_cached:
        owner.replay()

    result = as_a_process(
        owner.env, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2)
    )

    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr.endswith(b"make room, or set TMPDIR\n")


@pytest.mark.parametrize(("form", "shown"), [("text", rb"\u4fee"), ("html", "修".encode())])
def test_output_survives_an_encoding_that_lacks_a_character(owner, repo, form, shown):
    (pr := open_pull(repo)).ci({"修": None})
    closed(pr)

    result = as_a_process(owner.env | {"PYTHONIOENCODING": "cp1252"}, "--format", form)

    assert result.returncode == 0 and shown in result.stdout


def test_an_invalid_config_of_the_past_is_named_once(owner, repo):
    configure(repo, "[jobs]\noptinal = []\n")
    history(repo, 2)

    assert owner.run().stderr.count("jobs.optinal") == 1


def test_ctrl_c_ends_it_quietly_and_the_next_run_goes_on(owner, github, repo):
    expected, reached, stopped = history(repo), threading.Event(), threading.Event()
    answer = github.storage.answer

    def held(request):
        reached.set()
        stopped.wait(200)
        return answer(request)

    github.storage.answer = held
    with subprocess.Popen(
        COMMAND,
        env=owner.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert reached.wait(200)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    stopped.set()

    assert (process.returncode, out) == (130, "")
    assert "run the same command again" in err and "Traceback" not in err and "\r" not in err
    assert owner.replay() == expected
    assert not [path for path in fetched_again(owner) if path.endswith("/jobs")]


@pytest.mark.parametrize(("kind", "path"), [("primary", "trainer$"), ("secondary", "/logs")])
def test_it_waits_out_the_rate_limit(owner, github, repo, kind, path):
    (number,) = history(repo, 1)
    github.rate_limit(kind, seconds=1, path_regex=path)

    result = owner.run("--format", "json")

    assert "rate limit is reached; waiting" in result.stderr
    assert [(p["pull"], p["answer"]) for p in json.loads(result.stdout)["pulls"]] == [
        (number, "blocked")
    ]


def test_an_outage_stops_it_and_is_not_taken_for_a_missing_log(owner, github, repo):
    expected = history(repo, 1)
    github.fail("GET", "/blobs/", 503, times=10_000)

    result = owner.run()
    github.faults.orders.clear()

    assert (result.exit_code, result.stdout) == (2, "") and "503" in result.stderr
    assert owner.replay() == expected


def test_a_pull_request_that_github_cannot_give_is_named_and_tried_again(owner, github, repo):
    expected = history(repo, 2)
    github.fail("GET", "/pulls/1/files", 500, times=10_000)

    result = owner.run("--format", "json")
    github.faults.orders.clear()

    report = json.loads(result.stdout)
    assert "run this again" in result.stderr
    assert [each["pull"] for each in report["left_out"] + report["pulls"]] == [1, 2]
    assert owner.replay() == expected


def test_a_token_that_cannot_read_check_runs_will_do(owner, github, repo):
    expected = history(repo)
    refusal = "Resource not accessible by personal access token"
    github.fail("GET", "/check-runs", 403, times=10_000, message=refusal)

    assert owner.run().stderr.count("cannot read check runs") == 1
    assert (owner.replay(), len(fetched_again(owner))) == (expected, 1)


def test_a_token_that_cannot_read_logs_is_told_what_it_needs(owner, github, repo):
    history(repo, 1)
    github.fail("GET", "/logs", 403, message="Resource not accessible by personal access token")

    result = owner.run()

    assert result.exit_code == 2 and "must read Actions" in result.stderr.splitlines()[-1]


def test_expired_logs_are_counted_apart_and_a_lost_log_is_not_among_them(owner, repo):
    repo.ci({"unit": None})
    expired, lost = open_pull(repo), open_pull(repo)
    expired.ci({"unit": SHAPES}).expire()
    lost.start_run(jobs=["unit"]).finish("unit", "failure", None)
    closed(expired), closed(lost)

    for _ in "the first run", "the second":
        report = owner.report()
        assert (report["expired"]["pulls"], report["unknown"]["count"]) == ([expired.number], 1)
    assert fetched_again(owner) == []


@pytest.mark.parametrize("lacking", ["closed", "CI", "expired"])
def test_nothing_to_replay_gets_one_sentence(owner, repo, lacking):
    pr = open_pull(repo)
    if lacking == "expired":
        pr.ci({"unit": SHAPES}).expire()
    if lacking != "closed":
        closed(pr)

    result = owner.run()

    assert result.exit_code == 0 and lacking in result.stdout
    assert " ".join(result.stdout.split()) == owner.report()["note"]


def test_a_tried_config_shows_what_it_changes_and_which_rule_is_too_wide(owner, repo):
    repo.ci({"unit": None, "docs": None})
    for log in (SHAPES, None):
        run = (pr := open_pull(repo)).start_run(jobs=["unit", "docs"])
        run.finish("docs", log="warning: retrying the mirror")
        run.finish("unit", "failure" if log else "success", log or "")
        closed(pr)
    rules = RULE.format("shapes", "shapes do not align") + RULE.format("wide", "retrying the")
    path = owner.config(rules)

    report = owner.report("--config", path)
    again = owner.report("--config", path)

    tried = report["config"]
    assert [each["answer"] for each in report["pulls"] if each["pull"] == 1] == ["blocked"]
    assert ("new", "infra", [1]) in [
        (c["before"], c["after"], c["pulls"]) for c in tried["changes"]
    ]
    assert [each["rule"] for each in tried["rules_matching_passing_jobs"]] == ["wide"]
    assert (again, fetched_again(owner)) == (report, [])


def test_in_a_terminal_progress_is_one_line_that_is_gone_at_the_end(owner, repo):
    merged(proposed(repo))
    ours, theirs = pty.openpty()
    argv = [*COMMAND, "--format", "json"]
    with subprocess.Popen(argv, env=owner.env, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:
            while more := terminal.read(4096):
                shown += more
        report = json.load(process.stdout)

    left = [line.rpartition("\r\x1b[K")[2] for line in shown.decode().split("\r\n")]
    assert b"replaying events: 1 of" in shown and len(report["pulls"]) == 1
    assert [line.split()[1] for line in left if line] == ["listing", "done,"]


def test_the_page_is_all_that_goes_to_standard_output(owner, github, repo):
    history(repo, 1)
    commit(repo, {"unit": None})

    result = owner.run("--format", "html", name=repo.html_url)

    assert result.stdout.lower().startswith("<!doctype html") and "drci:" not in result.stdout[:99]
    assert "replaying events: 0 of" in result.stderr


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("acme/trainer", ["--last", "0"], "--last"),
        ("acme/trainer", ["--last", "many"], "--last"),
        ("acme/trainer", ["--format", "pdf"], "--format"),
        ("acme/trainer", ["--config", "missing.toml"], "cannot read missing.toml"),
        ("trainer", [], "write OWNER/REPO"),
        ("acme/..", [], "write OWNER/REPO"),
        ("https://example.com/acme/trainer", [], "the token is sent only to"),
    ],
)
def test_bad_arguments_cost_no_request(owner, repo, name, options, said):
    result = owner.run(*options, name=name)

    assert (result.exit_code, owner.requests) == (2, []) and said in result.stderr


def test_a_broken_config_an_unknown_repository_and_a_bad_token_are_named(owner, repo):
    assert "line 2: jobs.optinal" in complaint(
        owner.run("--config", owner.config("[jobs]\noptinal = []\n"))
    )
    assert "knows no repository acme/other" in complaint(owner.run(name="acme/other"))
    owner.token = "ghp_revoked"
    assert "set GITHUB_TOKEN to a valid token" in complaint(owner.run())
    owner.token = ""
    assert "GITHUB_TOKEN is not set" in complaint(owner.run())
