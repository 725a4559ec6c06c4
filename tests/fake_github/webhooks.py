"""Signed webhooks, sent in order from one thread and never retried."""

import hashlib
import hmac
import http.client
import json
import queue
import threading
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlsplit

from tests.fake_github.payloads import accounts, repos


@dataclass(eq=False)
class Delivery:
    event: str
    action: str | None
    guid: str
    body: bytes = field(repr=False)
    headers: dict = field(repr=False)
    installation_id: int | None
    repository_id: int | None

    @property
    def payload(self):
        return json.loads(self.body)


@dataclass
class Attempt:
    id: int
    delivery: Delivery
    at: datetime
    status: int
    redelivery: bool


class Webhooks:
    def __init__(self, github):
        self.github = github
        self.deliveries, self.held, self.attempts = [], [], []
        self.mode = "send"
        self._tried = set()
        self._queue = queue.Queue()
        self._closed = False
        self._connections = {}
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def emit(self, event, action, sender, repo=None, installation=None, **fields):
        github = self.github
        installation = installation or repo.installation
        payload = {"action": action} if action else {}
        if repo:
            payload["repository"] = repos.repository(repo)
        if installation:
            payload["installation"] = accounts.node("Installation", installation.id)
            if event.startswith("installation"):
                payload["installation"] = accounts.installation(github, installation)
        payload |= {"sender": accounts.user(github, sender), **fields}
        body, guid = json.dumps(payload).encode(), str(uuid.uuid4())
        ids = installation and installation.id, repo and repo.id
        delivery = Delivery(event, action, guid, body, self._headers(event, guid, body), *ids)
        self.deliveries.append(delivery)
        github.record(event=event, body=payload)
        awake = installation and (not installation.suspended or event == "installation")
        if awake and github.app.hears(event):
            self._route(delivery)

    def _headers(self, event, guid, body):
        digest = hmac.new(self.github.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": guid,
            "X-GitHub-Hook-Installation-Target-ID": str(self.github.app_id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": f"sha256={digest}",
        }

    def _route(self, delivery):
        if self.mode == "hold":
            self.held.append(delivery)
        elif self.mode == "drop" or self.github.on_webhook or self.github.webhook_url:
            self.send(delivery)

    def send(self, delivery):
        if self.mode == "drop":
            self._note(delivery, 0)
        else:
            self._queue.put(delivery)

    def flush(self):
        self._queue.join()

    def close(self):
        self._closed = True
        self._queue.put(None)
        self._thread.join(15)

    def _note(self, delivery, status):
        github = self.github
        with github.lock:
            again = delivery in self._tried
            self._tried.add(delivery)
            self.attempts.append(Attempt(github.next_id(), delivery, github.now(), status, again))

    def _work(self):
        while (delivery := self._queue.get()) and not self._closed:
            try:
                status = self._post(delivery)
            except BaseException as error:  # pytest's own failures are not Exceptions.
                self.github.errors.append(error)
                status = 500
            self._note(delivery, status)
            # Only a burst shares a connection, so that none can have gone stale.
            if status != 202 or self._queue.empty():
                self._hang_up()
            self._queue.task_done()
        self._hang_up()

    def _post(self, delivery):
        if receive := self.github.on_webhook:
            status = receive(delivery.event, delivery.guid, delivery.body, delivery.headers)
            return status if type(status) is int else 200
        url = urlsplit(self.github.webhook_url or "")
        if url.hostname not in ("127.0.0.1", "localhost"):
            return 0  # A manifest may name any host; nothing leaves this machine.
        connection = self._connections.setdefault(
            url.netloc, http.client.HTTPConnection(url.netloc, timeout=10)
        )
        try:
            connection.request("POST", url.path or "/", delivery.body, delivery.headers)
            response = connection.getresponse()
            response.read()
            return response.status
        except (OSError, http.client.HTTPException):
            return 0

    def _hang_up(self):
        while self._connections:
            self._connections.popitem()[1].close()
