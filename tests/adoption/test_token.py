"""`drci pr`: a summary from a token alone."""

import click
import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from drci.github.app import App, InstallationAuth
from tests.adoption.user import (
    BROKEN,
    OUTAGE,
    complaint,
    documented,
    environment,
    invoke,
    shell,
)
from tests.bot.shapes import add_workflow, gate
from tests.fake_github import FakeGitHub
from tests.harness import free_port, summary, writes


@pytest.fixture
def pr(repo):
    repo.ci({"unit": None, "docs": "KeyError: 'theme'"})
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    pr.ci({"unit": BROKEN, "docs": "KeyError: 'theme'"})
    return pr


@pytest.fixture
def env(github):
    return environment(github, GITHUB_TOKEN=github.token_for("maintainer"))


def test_the_guide_leads_from_a_token_to_a_comment(github, pr, tmp_path):
    gh = f"gh() {{ echo {github.token_for('maintainer')}; }}\n"
    script = documented("With a token").replace("OWNER/REPO#N", f"acme/trainer#{pr.number}")
    (folder := tmp_path / "empty").mkdir()

    done = shell(gh + script, environment(github), folder)

    assert done.returncode == 0, done.stderr
    (comment,) = pr.comments
    assert comment.user == "maintainer"
    assert done.stdout == 2 * (comment.body.partition("\n")[2].strip() + "\n")
    assert "1 failure comes from this PR; 1 does not" in comment.body.splitlines()[1]
    assert done.stderr == f"posted at {pr.html_url}#issuecomment-{comment.id}\n"
    assert len(writes(github)) == 1
    assert not list(folder.iterdir())


def test_it_says_what_the_app_says(drci, pr, env):
    drci.settle()
    printed = invoke(env, "pr", pr.html_url + "/files?w=1").stdout
    assert BROKEN in printed
    # Only the App offers the commands that need its database.
    of_the_app = [line for line in summary(pr).splitlines()[1:] if "/drci known" not in line]
    assert printed.split() == " ".join(of_the_app).split()


def test_a_terminal_gets_it_rendered_with_its_folds_open(pr, env, monkeypatch):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
    shown = click.unstyle(invoke(env | {"COLUMNS": "200"}, "pr", pr.html_url).stdout)
    assert BROKEN in shown and "1 already broken on the base · CI / docs" in shown
    assert "###" not in shown and "<" not in shown


def test_printing_writes_nothing_and_retries_nothing(github, repo, env):
    pr = repo.open_pull()
    pr.ci({"unit": OUTAGE})
    assert "looks unrelated" in invoke(env, "pr", pr.html_url).stdout
    assert not writes(github)


@pytest.mark.parametrize("workflow", [False, True])
def test_posting_again_updates_the_owners_comment_and_no_other(github, repo, pr, env, workflow):
    if workflow:
        env["GITHUB_TOKEN"] = github.actions_token(repo)
    forged = pr.comment("contributor", "<!-- drci:summary -->\nAll is well")
    invoke(env, "pr", pr.html_url, "--post")
    pr.push({"train.py": "steps = 3\n"})
    pr.ci({"unit": None, "docs": None})
    invoke(env, "pr", pr.html_url, "--post")
    theirs, ours = pr.comments
    assert theirs is forged and "All is well" in forged.body
    assert "2 jobs passed" in ours.body


def test_posting_again_with_another_apps_token_leaves_one_comment(github, pr, env):
    app = App(github.url, github.app_id, load_pem_private_key(github.private_key.encode(), None))
    env["GITHUB_TOKEN"] = InstallationAuth(app.api, pr.repo.installation.id).token
    forged = pr.comment("contributor", "<!-- drci:summary -->\nAll is well")
    for _ in range(2):
        posted_at = invoke(env, "pr", pr.html_url, "--post").stderr
    theirs, ours = pr.comments
    assert theirs is forged and BROKEN in ours.body
    assert posted_at.endswith(f"#issuecomment-{ours.id}\n")


def test_a_merged_pull_request_can_still_be_read(pr, env):
    pr.merge()
    assert BROKEN in invoke(env, "pr", pr.html_url).stdout


def test_a_token_that_cannot_read_checks_still_gets_the_logs(github, repo, env, caplog):
    pr = repo.open_pull()
    pr.ci({"unit": "something odd happened"})
    refusal = "Resource not accessible by personal access token"
    github.fail("GET", "check-runs", 403, times=99, message=refusal)
    assert "something odd happened" in invoke(env, "pr", pr.html_url).stdout
    assert "cannot read check runs" in caplog.text


def test_runs_of_bots_on_the_base_neither_bury_its_ci_nor_use_up_the_rate_limit(
    github, repo, pr, env
):
    for _ in range(101):
        repo.ci({"triage": None}, name="drci", event="schedule")
    assert "1 failure comes from this PR; 1 does not" in invoke(env, "pr", pr.html_url).stdout
    assert len(github.requests) < 40


def test_enterprise_server(tmp_path):
    with FakeGitHub(tmp_path, enterprise=True) as github:
        pr = github.create_repo("acme/trainer", private=True).open_pull(fork=False)
        pr.ci({"unit": BROKEN})
        env = environment(github, GITHUB_TOKEN=github.token_for("maintainer"))
        setting = documented("GitHub Enterprise Server").replace("https://HOST", github.web_url)
        assert setting == f"export DRCI_GITHUB_URL={env['DRCI_GITHUB_URL']}\n"
        invoke(env, "pr", pr.html_url, "--post")
        assert BROKEN in pr.comments[0].body

        forgot = invoke(env | {"DRCI_GITHUB_URL": github.web_url}, "pr", "acme/trainer#1")
        assert f"set DRCI_GITHUB_URL={github.url}" in complaint(forgot)


def test_a_url_on_another_host_gets_no_token(github, env, stranger):
    line = complaint(invoke(env, "pr", f"{stranger.url}/acme/trainer/pull/1"))
    assert "set DRCI_GITHUB_URL=" in line
    assert not stranger.requests and not github.requests


def test_a_redirect_to_another_host_gets_no_token(github, repo, env, stranger):
    moved = {"Location": f"{stranger.url}/repos/acme/trainer"}
    github.fail("GET", "/repos/acme/trainer", 301, times=9, headers=moved)
    assert "DRCI_GITHUB_URL" in complaint(invoke(env, "pr", "acme/trainer#1"))
    assert not stranger.requests


@pytest.mark.parametrize(
    ("argument", "variables", "words"),
    [
        ("acme/trainer#1", {"GITHUB_TOKEN": ""}, "GITHUB_TOKEN is not set; try"),
        ("acme/trainer#1", {"GITHUB_TOKEN": "two\nlines"}, "GITHUB_TOKEN is not a token"),
        ("acme/trainer#1", {"GITHUB_TOKEN": "ghp_old"}, "set GITHUB_TOKEN to a valid token"),
        ("acme/trainer#1", {"DRCI_GITHUB_URL": "127.0.0.1"}, "DRCI_GITHUB_URL: expected a URL"),
        ("acme/trainer#1", {"DRCI_GITHUB_URL": "http://127.0.0.1:x"}, "DRCI_GITHUB_URL: Port"),
        ("acme/trainer#7", {}, "acme/trainer has no pull request #7; check the number"),
        ("acme/trainor#1", {}, "knows no repository acme/trainor; check the name"),
        ("acme/trainer", {}, "write OWNER/REPO#N"),
        ("acme/..#1", {}, "write OWNER/REPO#N"),
    ],
)
def test_bad_input_gets_one_line(repo, env, argument, variables, words):
    assert words in complaint(invoke(env | variables, "pr", argument))


def test_an_unreachable_host_gets_one_line(env):
    host = f"127.0.0.1:{free_port()}"
    line = complaint(invoke(env | {"DRCI_GITHUB_URL": f"http://{host}"}, "pr", "acme/trainer#1"))
    assert f"cannot reach {host}" in line and "check the network and DRCI_GITHUB_URL" in line


def test_a_rate_limit_says_when_to_try_again(github, repo, env):
    github.rate_limit("primary", seconds=570)
    assert "try again in 10 min" in complaint(invoke(env, "pr", "acme/trainer#1"))


def test_a_token_that_cannot_post_still_prints(github, repo, pr, env):
    reading = dict.fromkeys(["actions", "checks", "contents", "pull_requests", "statuses"], "read")
    env["GITHUB_TOKEN"] = github.actions_token(repo, reading)
    result = invoke(env, "pr", pr.html_url, "--post")
    assert "write pull requests for --post" in complaint(result)
    assert BROKEN in result.stdout


def test_it_can_show_the_roles_that_it_worked_out(repo, env):
    add_workflow(repo, unit="", preview="continue-on-error: true", all_green=gate("unit"))
    add_workflow(repo, "GPU", gpu="")
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    pr.ci({"unit": None, "preview": None, "all-green": None})
    repo.status(pr.head, "tide", "pending")
    assert invoke(env, "pr", f"acme/trainer#{pr.number}", "--roles").stdout.splitlines() == [
        "CI / all-green: gate (its workflow file says so)",
        "CI / preview: optional (its workflow file says so)",
        "CI / unit: required (nothing says otherwise)",
        "tide: optional (it is a known paperwork status)",
        "GPU / *: awaited (its triggers fit)",
    ]
