"""Two ways to run drci against the stand-in: in this process, and as `drci serve` itself."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from random import SystemRandom

import requests
import sqlalchemy as sa
import uvicorn

from drci.bot.handlers import perform, wait_before_retry
from drci.bot.scope import Bot
from drci.bot.tasks import Later, Reconcile, Sweep, is_debounced
from drci.github.app import App
from drci.github.errors import UnavailableError
from drci.report.comment import SUMMARY_MARKER
from drci.service.app import create_app
from drci.service.process import listen
from drci.settings import Settings
from drci.store import Store
from drci.store.database import Database
from drci.store.rows import decode, encode
from tests.fake_github import accounts

NO_WAITING = "PRAGMA synchronous=0"


def settings_for(github, folder, **overrides):
    key = folder / "app.pem"
    key.write_text(github.private_key)
    return {
        "app_id": github.app_id,
        "private_key_file": key,
        "webhook_secret": github.webhook_secret,
        "github_url": github.url,
        "circleci_url": github.circleci.url,
        "data_dir": folder / "data",
    } | overrides


def summaries(pr):
    return [each for each in pr.bot_comments if each.body.startswith(SUMMARY_MARKER)]


def summary(pr):
    """The text of the one summary comment."""
    (comment,) = summaries(pr)
    return comment.body


def writes(github):
    """Every request that could have changed something. Making a token changes nothing."""
    return [c for c in github.requests if c.method != "GET" and "access_token" not in c.path]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@cache
def _migrated_database():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "empty.sqlite")
        database = Database(f"sqlite:///{file}")
        database.migrate()
        database.close()
        return file.read_bytes()


def _open_store(settings, clock):
    """A new SQLite database starts as a copy, as migrating takes a tenth of a story's time."""
    file = Path(settings.database.removeprefix("sqlite:///"))
    if not settings.database_url and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_migrated_database())
    return Store(settings.database, clock)


class InProcess:
    """The real routes, use cases and database, on the stand-in's clock. Only the queue is a list.

    Nothing happens until `settle`, so a test decides which events arrive together.
    """

    def __init__(self, github, folder, shadow=False, public=False, **overrides):
        self.github = github
        listener = listen("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if public:
            sign_in = {"client_id": github.client_id, "client_secret": github.client_secret}
            overrides = {"public_url": self.url} | sign_in | overrides
        settings = Settings(**settings_for(github, folder, **overrides))
        # Checking a key that is read from its file takes another tenth.
        app = App(settings.github_url, settings.app_id, accounts.key(), self._time)
        self.bot = Bot(_open_store(settings, github.now), app, settings, github.now, shadow=shadow)
        self.due, self.later, self.started = [], [], set()
        self.held_back = ()
        """Kinds of task that `settle` leaves waiting."""
        config = uvicorn.Config(create_app(self.bot, self), log_config=None, lifespan="off")
        self._server = uvicorn.Server(config)
        threading.Thread(target=self._server.run, args=[[listener]], daemon=True).start()
        github.webhook_url = f"{self.url}/webhook"

    def accept(self, delivery, task):
        return self.bot.store.accept_delivery(delivery, lambda _: self.due.append((task, 0)))

    def longest_wait(self):
        return 0

    def settle(self):
        """Does all work that is due. Any error but an outage fails the test."""
        self.github.flush()
        while ready := [each for each in self.due if not isinstance(each[0], self.held_back)]:
            task, failures = next((x for x in ready if not is_debounced(x[0])), ready[0])
            self.due = [each for each in self.due if each[0] != task]
            self._perform(decode(type(task), encode(task)), failures)
            self.github.flush()

    def wait(self, **duration):
        """Lets time pass, and does the delayed work as it falls due. No timer fires."""
        self.settle()
        end = self.github.now() + timedelta(**duration)
        while (first := min(self.later, key=lambda each: each[0], default=None)) and first[
            0
        ] <= end:
            self.later.remove(first)
            self.github.advance(max(first[0] - self.github.now(), timedelta()))
            self.due.append(first[1:])
            self.settle()
        self.github.advance(max(end - self.github.now(), timedelta()))

    def sweep(self):
        self.due.append((Sweep(), 0))
        self.wait(minutes=55)

    def reconcile(self, after_downtime=False):
        self.due.append((Reconcile(after_downtime), 0))
        self.wait(minutes=2)

    def never_wait_for_the_disk(self):
        database = self.bot.store.database
        if database.is_sqlite:
            database.engine.dispose()
            sa.event.listen(database.engine, "connect", lambda c, _: c.execute(NO_WAITING))

    def close(self):
        self._server.should_exit = True
        self.bot.store.database.close()

    def _time(self):
        return self.github.now().timestamp()

    def _perform(self, task, failures):
        if task.identity and not failures:
            if task.identity in self.started:
                return None
            self.started.add(task.identity)
        try:
            follow_ups = perform(self.bot, task)
        except UnavailableError as error:
            return self._delay(wait_before_retry(error, failures + 1), task, failures + 1)
        for follow_up in follow_ups:
            if isinstance(follow_up, Later):
                self._delay(follow_up.seconds, follow_up.task, 0)
            else:
                self.due.append((follow_up, 0))
        return None

    def _delay(self, seconds, task, failures):
        self.later.append((self.github.now() + timedelta(seconds=seconds), task, failures))


class Served:
    """`drci serve`, or `drci worker`, in a process of its own."""

    def __init__(self, github, folder, command="serve", program=None, **overrides):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = settings_for(github, folder, **overrides)
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("DRCI_")}
        self.environment |= {f"DRCI_{key.upper()}": str(value) for key, value in settings.items()}
        self.log = folder / f"{command}-{self.port}.log"
        self.folder, self.serves = folder, command == "serve"
        self.argv = [*(program or [sys.executable, "-m", "drci"]), command]
        if self.serves:
            self.argv += ["--port", str(self.port)]
            github.webhook_url = f"{self.url}/webhook"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.argv, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        try:
            wait_for(self._is_up)
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """Returns the exit status."""
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        if not self.serves:
            return '"working"' in self.log.read_text()
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=5).ok
        return False


def free_port():
    """Below the ports of outgoing connections, which could take it before its server does."""
    while True:
        port = SystemRandom().randrange(10000, 20000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
