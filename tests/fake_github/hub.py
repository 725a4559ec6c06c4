"""FakeGitHub: the state, the servers and a test's controls over them."""

import itertools
import json
import os
import tempfile
import threading
import uuid
from collections import defaultdict, namedtuple
from functools import cached_property
from pathlib import Path

from tests.fake_github import accounts, api, faults
from tests.fake_github.accounts import App, Caller
from tests.fake_github.azure import Azure
from tests.fake_github.buildkite import Buildkite
from tests.fake_github.circleci import CircleCI
from tests.fake_github.clock import Clock
from tests.fake_github.gitlab import GitLab
from tests.fake_github.jenkins import Jenkins
from tests.fake_github.limits import Limits
from tests.fake_github.storage import Storage
from tests.fake_github.story.repo import Repo
from tests.fake_github.web import Refusal, Server
from tests.fake_github.webhooks import Webhooks

Call = namedtuple("Call", "method path status")


class FakeGitHub:
    app_id = 4242
    client_id = "Iv1.standin"
    client_secret = "client-secret-of-the-stand-in"
    webhook_secret = "webhook-secret-of-the-stand-in"

    def __init__(self, folder, enterprise=False, record=False):
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="github-", dir=folder)).resolve()
        self.enterprise = enterprise
        self.prefix = "/api/v3" if enterprise else ""
        self.lock = threading.RLock()
        self.clock = Clock()
        # Past 32 bits, as real job ids are.
        self.next_id = itertools.count(5_000_000_000).__next__
        self.user_ids = defaultdict(self.next_id)
        self.app = App(self.app_id, "drci")
        self.apps = {"github-actions": App(15368, "github-actions")}
        self.tokens = accounts.Tokens(self)
        self.repos, self.installations, self.codes = [], {}, {}
        self.requests, self.downloads, self.errors = [], [], []
        self.webhook_url = self.on_webhook = self.browser_user = None
        self.rerun_takes_cancelled, self.most_jobs_per_page, self.quota_left = True, None, 5000
        self.most_runs_found = 1000
        self.faults, self.storage = faults.Faults(), Storage()
        self.limits = Limits(self)
        self._record_in = os.environ.get("FAKE_GITHUB_RECORD")
        self.recording = [] if record or self._record_in else None

    def __enter__(self):
        self.webhooks = Webhooks(self)
        self.deliveries, self.held = self.webhooks.deliveries, self.webhooks.held
        self._servers = [Server(self._answer, self.errors), Server(self._download, self.errors)]
        self.web_url, self.storage_url = (server.url for server in self._servers)
        self.url = self.web_url + self.prefix
        return self

    def __exit__(self, *exception):
        self.webhooks.close()
        for server in self._servers:
            server.close()
        if self._record_in:
            Path(self._record_in).mkdir(parents=True, exist_ok=True)
            Path(self._record_in, f"{uuid.uuid4()}.json").write_text(json.dumps(self.recording))
        self._raise_errors()

    def _raise_errors(self):
        if self.errors:
            first = self.errors[0]
            self.errors.clear()
            raise first

    def _answer(self, request):
        if self.enterprise == request.path.startswith("/api/v3/") and not api.is_web(request):
            request.path = request.path.removeprefix(self.prefix)
            return self._serve(request, lambda r: api.answer(self, r), self.requests, True)
        return self._serve(request, lambda r: api.answer_web(self, r), self.requests, False)

    def _download(self, request):
        return self._serve(request, self.storage.answer, self.downloads, False)

    def _serve(self, request, answer, calls, chaotic):
        with self.lock:
            fault = self.faults.pick(request, chaotic)
        if not fault or fault.after_effect:
            try:
                response = answer(request)
            except Refusal as refusal:
                response = refusal.response
        calls.append(Call(request.method, request.path, (fault or response).status))
        return fault.response() if fault else response

    def record(self, **entry):
        if self.recording is not None:
            self.recording.append(json.loads(json.dumps(entry)))

    @property
    def private_key(self):
        return accounts.private_key()

    @property
    def bot_login(self):
        return self.app.login

    @cached_property
    def circleci(self):
        return self._serving(CircleCI(self))

    @cached_property
    def buildkite(self):
        return self._serving(Buildkite(self))

    @cached_property
    def gitlab(self):
        return self._serving(GitLab(self))

    @cached_property
    def jenkins(self):
        return self._serving(Jenkins(self))

    @cached_property
    def azure(self):
        return self._serving(Azure(self))

    def _serving(self, system):
        self._servers.append(system.server)
        return system

    def app_named(self, slug):
        return self.apps.setdefault(slug, App(self.next_id() % 100_000, slug))

    def now(self):
        return self.clock.now()

    def advance(self, delta):
        self.clock.offset += delta

    def create_repo(self, name, files=None, private=False, installed=True, default_branch="main"):
        with self.lock:
            repo = Repo(self, name, private, default_branch)
            first = repo.commit(files or {"README.md": f"# {name}\n"}, [], "Start", "maintainer")
            repo.git.set_ref(f"refs/heads/{default_branch}", first)
            if installed:
                repo.install()
            return repo

    def token_for(self, user):
        """A personal access token."""
        return self.tokens.issue("ghp", Caller("user", user))

    def actions_token(self, repo, permissions=None):
        """A workflow's GITHUB_TOKEN, by default with write access to everything."""
        if permissions is None:
            permissions = dict.fromkeys(accounts.PERMISSIONS, "write")
        app, permissions = self.apps["github-actions"], {"metadata": "read", **permissions}
        return self.tokens.issue("ghs", Caller("installation", app.login, app, [repo], permissions))

    def expire_tokens(self):
        """End every installation token given out so far."""
        self.tokens.expire()

    def flush(self):
        """Wait until every webhook on its way is answered, and raise what `on_webhook` raised."""
        self.webhooks.flush()
        self._raise_errors()

    def hold_webhooks(self):
        self.webhooks.mode = "hold"

    def drop_webhooks(self):
        """An outage: what is held, and all that follows, is listed as a failed delivery."""
        self._empty_held("drop")

    def resume_webhooks(self):
        """Send what is still held, and all that follows."""
        self._empty_held("send")

    def _empty_held(self, mode):
        with self.lock:
            self.webhooks.mode = mode
            while self.held:
                self.webhooks.send(self.held.pop(0))

    def deliver(self, delivery):
        """Send one, held or sent before, and wait for the answer."""
        with self.lock:
            if delivery in self.held:
                self.held.remove(delivery)
            self.webhooks.send(delivery)
        self.flush()

    def fail(self, method, path_regex, status=502, times=1, **how):
        """`how` may give after_effect, headers, message and delay. Status 0 hangs up."""
        self.faults.orders.append(
            faults.Order(method, path_regex, faults.Fault(status, **how), times)
        )

    def rate_limit(self, kind, seconds=1, times=1, status=403, path_regex=""):
        """Refuse the next calls with the "primary" or the "secondary" limit."""
        fault = faults.rate_limit(kind, seconds, status)
        self.faults.orders.append(faults.Order("*", path_regex, fault, times))

    def chaos(self, rate=0.2, seed=1, wait=1):
        """Fail this share of API calls; a tenth of those are rate limits of `wait` seconds."""
        self.faults.chaos(rate, seed, wait)
