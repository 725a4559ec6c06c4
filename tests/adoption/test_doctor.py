"""`drci doctor` finds each thing that is wrong, and says how to fix it."""

import re

import pytest

from tests.adoption.doctor import PUBLIC, doctor, trouble
from tests.adoption.user import ROOT
from tests.bot.shapes import add_workflow, gate
from tests.harness import free_port
from tests.programs import need

__all__ = ["doctor"]

SUITE = {".github/drci.toml": '[suites.unit]\ncommand = "pytest"\n'}


def test_a_healthy_app(github, repo, doctor):
    need("bwrap")
    repo.push("main", SUITE)
    lines = doctor(executors="acme/*=local", circleci_token=github.circleci.token)
    assert {text.split()[0] for text in lines.values()} == {"ok"}, lines
    assert list(lines) == [
        *("settings", "database", "local executor", "CircleCI", "key", "App"),
        *("permissions", "webhook", "installations", "acme/trainer"),
    ]


@pytest.mark.parametrize(
    ("settings", "pattern"),
    [
        ({"retention_days": "0"}, "settings: FAIL DRCI_RETENTION_DAYS"),
        ({"templates_dir": "nowhere"}, "settings: FAIL .*DRCI_TEMPLATES_DIR"),
        ({"executor": "acme/*=local"}, "settings: warn .*did you mean DRCI_EXECUTORS"),
        ({"public_url": ""}, "settings: warn .*set DRCI_PUBLIC_URL"),
        ({"client_id": ""}, "settings: warn .*set DRCI_CLIENT_ID"),
        ({"database_url": "mysql://"}, "database: FAIL .*postgresql://"),
        ({"circleci_token": "old"}, "CircleCI: FAIL .*set DRCI_CIRCLECI_TOKEN"),
        ({"circleci_token": "“pasted”"}, "settings: FAIL DRCI_CIRCLECI_TOKEN: .*paste it again"),
        ({"gitlab_token": "two\nlines"}, "settings: FAIL DRCI_GITLAB_TOKEN: .*paste it again"),
        ({"private_key_file": "nowhere.pem"}, "key: FAIL .*DRCI_PRIVATE_KEY_FILE"),
        ({"private_key_file": ROOT / "LICENSE"}, "key: FAIL .*DRCI_PRIVATE_KEY_FILE"),
        ({"webhook_secret": ""}, "key: FAIL DRCI_WEBHOOK_SECRET must be set"),
        ({"app_id": 7}, "App: FAIL .*check DRCI_APP_ID"),
        ({"public_url": "http://127.0.0.1:2"}, "webhook: warn .*change it to .*:2/webhook"),
    ],
)
def test_a_bad_setting(doctor, settings, pattern):
    assert re.match(pattern, trouble(doctor(**settings)))


def test_hosts_that_do_not_answer(doctor):
    nobody = f"127.0.0.1:{free_port()}"
    database = f"postgresql://drci:hunter2@{nobody}/drci"
    lines = doctor(github_url=f"http://{nobody}", database_url=database)
    assert re.match("FAIL cannot reach .*DRCI_GITHUB_URL", lines["App"])
    assert "DRCI_DATABASE_URL" in lines["database"] and "hunter2" not in lines["database"]


def test_an_address_that_is_not_circlecis(github, doctor, stranger):
    for url in stranger.url, f"{github.circleci.url}/api/v2":
        line = trouble(doctor(circleci_token=github.circleci.token, circleci_url=url))
        assert re.match("CircleCI: FAIL .*DRCI_CIRCLECI_URL$", line)


def test_a_project_of_a_misspelt_repository(github, repo, doctor):
    settings = github.buildkite.settings(repo)
    settings["ci_projects"] = settings["ci_projects"].replace("acme/trainer=", "acme/trainr=")
    assert re.match("projects: warn the App is not on acme/trainr", trouble(doctor(**settings)))


def test_a_key_that_everyone_can_read(doctor, tmp_path):
    (tmp_path / "app.pem").chmod(0o644)
    assert trouble(doctor()).endswith(f"chmod 600 {tmp_path / 'app.pem'}")


def test_too_many_and_too_few_permissions(github, doctor):
    github.app.permissions["contents"] = "write"
    assert trouble(doctor()).startswith("permissions: warn drci does not need contents: write")
    github.app.permissions["actions"] = "read"
    github.app.events.remove("status")
    assert "FAIL the App lacks actions: write, the status event;" in trouble(doctor())


def test_alerts_say_what_to_grant(github, repo, doctor):
    repo.push("main", {".github/drci.toml": "[alerts]\nissues = true"})
    assert re.search("warn .*issues: write; add that under .*, and then accept", trouble(doctor()))
    repo.installation.permissions = dict(github.app.permissions)
    github.app.permissions["issues"] = "write"
    assert re.search("warn .*issues: write; accept .*/settings/installations/", trouble(doctor()))
    repo.installation.permissions, repo.has_issues = None, False
    assert "turn on Issues at" in trouble(doctor())
    repo.has_issues = True
    assert {text.split()[0] for text in doctor().values()} == {"ok"}


def test_webhooks_that_do_not_arrive(github, repo, doctor):
    for status, remedy in (401, "the same secret"), (502, "GitHub can reach it"):
        github.on_webhook = lambda *_, status=status: status
        repo.push("main")
        assert remedy in trouble(doctor())
    github.webhook_url = None
    assert f"set their URL to {PUBLIC}/webhook" in trouble(doctor())


def test_installations(repo, doctor):
    assert "acme/other: FAIL the App is not on it" in trouble(doctor("ACME/trainer", "acme/other"))
    repo.suspend()
    assert "unsuspend it at http" in trouble(doctor())
    repo.uninstall()
    assert trouble(doctor()).endswith("/apps/drci/installations/new")


def test_a_repositorys_config(repo, doctor):
    repo.push("main", {".github/drci.toml": "langauges = ['zh']"})
    assert re.search("FAIL .*line 1.*did you mean 'languages'", trouble(doctor()))
    repo.push("main", SUITE)
    assert "add acme/trainer=local to DRCI_EXECUTORS" in trouble(doctor())
    assert "drci-cell.yml is missing" in trouble(doctor(executors="acme/*=actions"))


def test_executors_that_lack_their_programs(doctor, tmp_path):
    (path := tmp_path / "bin").mkdir()
    both = {"executors": "a/*=local,b/*=slurm", "path": path}
    assert doctor(**both)["local executor"].endswith("install git")
    (path / "git").symlink_to(need("git"))
    lines = doctor(**both)
    assert re.match("FAIL no sandbox.*install bubblewrap", lines["local executor"])
    assert re.match("FAIL cannot run sinfo.*install Slurm", lines["slurm executor"])
    assert doctor(**both, unsafe_run_without_sandbox=True)["local executor"].startswith("warn")


def test_it_shows_roles_and_warns_of_what_gives_none(repo, doctor):
    add_workflow(repo, unit="", all_green=gate("unit"))
    assert (
        doctor("--roles")["acme/trainer"] == "ok CI / all-green: gate (its workflow file says so)"
    )

    files = {
        ".github/drci.toml": '[jobs]\ngates = ["CI / al-green"]',
        ".github/workflows/a.yml": "[",
    }
    repo.push("main", files)
    assert re.search(r"warn 'CI / al-green' .* matches no job.*a.yml is invalid", trouble(doctor()))
