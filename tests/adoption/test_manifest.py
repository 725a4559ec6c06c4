"""`drci serve` with no credentials: from its link to an App that comments."""

import json
import re
import stat
import subprocess
import threading
from contextlib import chdir, closing, contextmanager
from html import unescape
from urllib.parse import urljoin, urlsplit

import pytest
import requests
import uvicorn
from playwright.sync_api import sync_playwright

from drci.github.manifest import EVENTS, PERMISSIONS
from drci.service.process import listen
from drci.service.public_address import mistake_in_address
from drci.service.setup import SetUp
from drci.settings import Settings
from tests.adoption.user import BROKEN, GUIDE, complaint, documented, environment, invoke
from tests.fake_github import USER_COOKIE, FakeGitHub
from tests.harness import Served, free_port, summaries, summary, wait_for
from tests.pages.stories import NO_NETWORK_OF_ITS_OWN
from tests.programs import need

PUBLIC = "http://127.0.0.1:1"


@contextmanager
def serving(github, folder, port):
    """Yields what the command has printed so far. It must stop cleanly."""
    argv, output = [*documented("As a GitHub App").split(), "--port", str(port)], folder / "output"
    with output.open("w") as file:
        process = subprocess.Popen(
            argv, env=environment(github), cwd=folder, stdout=file, stderr=file
        )

    def printed():
        assert process.poll() is None, output.read_text()
        return output.read_text()

    try:
        yield printed
        process.terminate()
        assert process.wait(40) == 0
    finally:
        process.kill()
        process.wait()


def test_it_stops_on_a_signal_that_comes_with_its_link(github, tmp_path):
    argv = ["drci", "serve", "--port", str(free_port())]
    options = {"env": environment(github), "cwd": tmp_path, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, **options) as process:
        try:
            assert b"no GitHub App yet" in process.stdout.readline()
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_the_guide_leads_from_a_link_to_a_comment(github, tmp_path):
    port, chromium = free_port(), need("chromium")
    url = f"http://127.0.0.1:{port}"
    github.app.permissions, github.app.events = {}, []
    repo = github.create_repo("acme/trainer", private=True, installed=False)
    with serving(github, tmp_path, port) as printed:
        link = wait_for(lambda: re.search(r"http\S+", printed()))[0]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=chromium, args=NO_NETWORK_OF_ITS_OWN
            )
            page = browser.new_page()
            page.goto(link)
            assert not page.get_by_role("link", name="drci", exact=True).count()
            page.get_by_label("Public address").fill(url)
            page.get_by_label("Organisation").fill("acme")
            page.get_by_role("button", name="Continue").click()
            page.get_by_role("button", name="Create it on GitHub").click()
            page.get_by_text("Step 3 of 3").wait_for()
            wait_for(lambda: "listening on" in printed())
            assert page.reload().status == 200
            install = page.get_by_role("link", name="Install it").get_attribute("href")
            assert str(tmp_path / ".drci") in page.inner_text("main")
        assert install == f"{github.web_url}/apps/drci-acme/installations/new"
        stranger = requests.get(f"{url}/setup/done?code=x&state=x")
        assert stranger.status_code == 403 and str(tmp_path) not in stranger.text

        repo.install()
        repo.ci({"unit": None})
        pr = repo.open_pull(fork=False)
        pr.ci({"unit": BROKEN})
        wait_for(lambda: summaries(pr) and BROKEN in summary(pr) and pr.check)
        assert f"({url}/" in summary(pr)
        assert requests.get(link).status_code == 404
        (browser := requests.Session()).cookies[USER_COOKIE] = "maintainer"
        browser.get(f"{url}/sign-in")
        assert BROKEN in browser.get(f"{url}/repos/{repo.id}/pulls/{pr.number}").text

        with chdir(tmp_path):
            doctor = invoke(environment(github), *documented("Checking it").split()[1:])
        assert {line.split()[0] for line in doctor.stdout.splitlines()} == {"ok"}, doctor.stdout
        assert doctor.exit_code == 0 and "acme/trainer" in doctor.stdout

    folder = tmp_path / ".drci"
    modes = [stat.S_IMODE((folder / name).stat().st_mode) for name in ("", "app.pem", "app.env")]
    assert modes == [0o700, 0o600, 0o600]
    secrets = github.webhook_secret, github.client_secret, "PRIVATE KEY"
    assert not any(secret in (tmp_path / "output").read_text() for secret in secrets)
    assert not any(call.status == 403 for call in github.requests)


@pytest.mark.slow
def test_a_service_whose_key_github_refuses_says_so(github, tmp_path):
    with Served(github, tmp_path, app_id=7) as service:
        wait_for(lambda: "check DRCI_APP_ID" in service.log.read_text())


@pytest.mark.slow
def test_set_up_can_be_stopped_and_its_link_leads_nowhere_else(github, tmp_path):
    with serving(github, tmp_path, port := free_port()) as printed:
        wait_for(lambda: "/setup?key=" in printed())
        answer = requests.post(f"http://127.0.0.1:{port}/webhook")
        assert answer.status_code == 503 and "key=" not in answer.text
    assert not list((tmp_path / ".drci").iterdir())
    assert "delete it" not in (tmp_path / "output").read_text()


@pytest.mark.slow
def test_stopping_after_the_second_step_warns_of_an_app_left_behind(github, tmp_path):
    with serving(github, tmp_path, free_port()) as printed:
        link = wait_for(lambda: re.search(r"http\S+", printed()))[0]
        assert "Step 2 of 3" in requests.get(link, {"url": PUBLIC}).text
    assert "delete it there" in (tmp_path / "output").read_text()


class Visit:
    """The set-up pages in this process, and a browser with no more wit than they need."""

    def __init__(self, github, folder, **settings):
        self.created, self.folder = [], folder
        settings = Settings(
            github_url=github.url, circleci_url=github.circleci.url, data_dir=folder, **settings
        )
        pages = SetUp(settings, self.created.append)
        listener = listen("127.0.0.1", 0)
        self.link = f"http://127.0.0.1:{listener.getsockname()[1]}{pages.path}"
        self._server = uvicorn.Server(uvicorn.Config(pages.routes(), log_config=None))
        threading.Thread(target=self._server.run, args=[[listener]], daemon=True).start()

    def close(self):
        self._server.should_exit = True

    def fill_in(self, url=PUBLIC, **fields):
        return requests.get(self.link, {"url": url, **fields})

    def confirm_on_github(self, **fields):
        """The address that GitHub sends the browser back to."""
        page = self.fill_in(**fields).text
        self.action = unescape(re.search(r'method="post" action="(.*?)"', page)[1])
        self.manifest = unescape(re.search(r'name="manifest" value="(.*?)"', page)[1])
        answer = requests.post(self.action, {"manifest": self.manifest}, allow_redirects=False)
        return urljoin(self.action, answer.headers["Location"])


@pytest.fixture
def visit(github, tmp_path):
    (tmp_path / "data").mkdir()
    with closing(Visit(github, tmp_path / "data")) as visit:
        yield visit


def test_nothing_works_without_the_link_or_after_it_has_been_used(github, visit):
    back = visit.confirm_on_github()
    for guess in "/setup", "/setup?key=x", "/setup?key=é", back.partition("&state")[0] + "&state=x":
        assert requests.get(urljoin(visit.link, guess)).status_code == 403
    assert not visit.created and not list(visit.folder.iterdir())
    second_tab = visit.confirm_on_github(name="another")
    assert "Install it" in requests.get(back).text
    assert visit.fill_in().status_code == 403
    late = requests.get(second_tab)
    assert late.status_code == 403 and "already set up" in late.text
    assert "Install it" in requests.get(back).text
    assert len(visit.created) == 1


def test_a_restart_in_the_middle_says_what_to_do_with_the_app(github, visit):
    back = urlsplit(visit.confirm_on_github())
    with closing(Visit(github, visit.folder)) as restarted:
        page = requests.get(urljoin(restarted.link, f"{back.path}?{back.query}"))
        assert page.status_code == 403 and not restarted.created
        assert "was restarted" in page.text and "Delete the App on GitHub" in page.text
        assert "Install it" in requests.get(restarted.confirm_on_github()).text


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"url": "drci.test"}, "Write the public address"),
        ({"url": PUBLIC + "\nX=1"}, "Write the public address"),
        ({"url": PUBLIC + "/webhook/"}, "Leave /webhook"),
        ({"url": "http://localhost:8000"}, "GitHub cannot reach"),
        ({"url": "http://127.0.0.1:0"}, "from 1 to 65535"),
        ({"owner": "a/b"}, "Write the organisation"),
        ({"name": "n" * 35}, "Shorten it"),
    ],
)
def test_a_mistake_in_the_form_is_named_and_the_form_stays(visit, fields, advice):
    page = visit.fill_in(**fields)
    assert page.status_code == 400 and "Continue" in page.text
    assert advice in re.search(r'role="alert">(.*?)</p>', page.text)[1]
    assert "DRCI_PUBLIC_URL" not in page.text


def test_a_mistake_in_the_variable_is_not_left_to_a_field_that_cannot_be_edited(github, tmp_path):
    with closing(Visit(github, tmp_path, public_url=PUBLIC + "/webhook")) as visit:
        assert "Correct DRCI_PUBLIC_URL" in visit.fill_in().text


@pytest.mark.parametrize(
    ("url", "on_github_com", "on_enterprise_server"),
    [
        ("https://drci.example.com", None, None),
        ("https://example.com:8443/tools/drci", None, None),
        ("https://webhook.example.com/my-webhook", None, None),
        ("https://localhost.example.com", None, None),
        ("http://drci:8000", "local", None),
        ("http://10.1.2.3", "local", None),
        ("http://drci.internal", "local", None),
        ("http://127.1", "local", "local"),
        ("https://drci.example.com/sign-in/callback", "path", "path"),
        ("http://[fd00::1]:8000", "local", None),
        ("http://LocalHost.", "local", "local"),
        ("http://drci.localhost", "local", "local"),
        ("http://127.0.0.1:8000", "local", "local"),
        ("http://[::1]", "local", "local"),
        ("http://0.0.0.0:8000", "local", "local"),
        ("https://example.com/drci/webhook", "path", "path"),
        ("https://example.com/setup", "path", "path"),
        ("https://example.com:65536", "port", "port"),
        ("https://:80", "url", "url"),
        ("https://a..b", "url", "url"),
        ("https://[:]", "url", "url"),
    ],
)
def test_an_address_is_taken_if_that_github_can_reach_it(url, on_github_com, on_enterprise_server):
    assert mistake_in_address(url, "https://github.com") == on_github_com
    assert mistake_in_address(url, "https://github.example.com") == on_enterprise_server


def test_the_key_survives_an_outage_and_a_disk_that_fails(github, visit):
    back = visit.confirm_on_github()
    github.fail("POST", "conversions", 502)
    assert "Reload this page" in requests.get(back).text
    visit.folder.rmdir()
    assert "could not be stored" in requests.get(back).text
    visit.folder.mkdir()
    assert "Install it" in requests.get(back).text
    assert (visit.folder / "app.pem").read_text() == github.private_key


def test_a_code_that_github_refuses_leaves_the_link_working(github, visit):
    back = visit.confirm_on_github()
    github.codes.clear()
    assert "link again" in requests.get(back).text
    assert requests.get(visit.confirm_on_github()).status_code == 200


def test_enterprise_server_is_remembered_with_the_app(tmp_path):
    with FakeGitHub(tmp_path, enterprise=True) as github:
        with closing(Visit(github, tmp_path, public_url="http://127.0.0.1:3/drci")) as visit:
            requests.get(visit.confirm_on_github(owner="acme"))
        assert visit.action.startswith(f"{github.web_url}/organizations/acme/settings/apps/new?")
        assert github.webhook_url == "http://127.0.0.1:3/drci/webhook"
        assert f"DRCI_GITHUB_URL={github.url}\n" in (tmp_path / "app.env").read_text()


def test_the_manifest_asks_for_what_the_guide_lists_and_no_more(visit):
    visit.confirm_on_github()
    manifest = json.loads(visit.manifest)
    rows = re.findall(r"^\| `(\w+)` \| (read|write) \| (.*?) \|", GUIDE, re.M)
    assert manifest["default_permissions"] == {name: level for name, level, _ in rows}
    events = [event for *_, listed in rows for event in re.findall(r"\w+", listed)]
    assert manifest["default_events"] == sorted(events) == list(EVENTS)
    assert PERMISSIONS["contents"][0] == "read" and not manifest["public"]


def test_drci_pr_ignores_a_stored_app_which_a_strangers_checkout_could_hold(github, repo, tmp_path):
    (tmp_path / "app.env").write_text("DRCI_CIRCLECI_TOKEN=planted\nDRCI_APP_ID=1\n")
    pr = repo.open_pull()
    github.circleci.job(repo, pr.head, "gpu", BROKEN)
    env = environment(github, DRCI_DATA_DIR=tmp_path, GITHUB_TOKEN=github.token_for("maintainer"))
    assert invoke(env, "pr", pr.html_url).exit_code == 0
    assert not github.circleci.tokens


def test_what_would_lose_a_key_or_lacks_one_gets_one_line(github, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "app.pem").write_text("an earlier key")

    def line(command, folder, **variables):
        env = environment(github, DRCI_DATA_DIR=folder, **variables)
        return complaint(invoke(env, *command.split()))

    assert "move it away" in line("serve --port 0", tmp_path)
    assert "set DRCI_DATA_DIR" in line("serve --port 0", tmp_path / "app.pem/data")
    assert "DRCI_WEBHOOK_SECRET must be set" in line("serve --port 0", tmp_path, DRCI_APP_ID=1)
    assert "run `drci serve`" in line("worker", tmp_path)
