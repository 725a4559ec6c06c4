"""Apps, installations and tokens: who is calling, and what they may do."""

import base64
import secrets
import time
from dataclasses import dataclass, field
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fake_github.web import Refusal

PERMISSIONS = {
    "actions": "write",
    "checks": "write",
    "contents": "read",
    "issues": "read",
    "merge_queues": "read",
    "metadata": "read",
    "pull_requests": "write",
    "statuses": "read",
}
# Each event that an App can subscribe to, and the permission that it takes.
EVENTS = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "issues": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "push": "contents",
    "repository": "metadata",
    "status": "statuses",
    "workflow_job": "actions",
    "workflow_run": "actions",
}
LEVELS = ["none", "read", "write", "admin"]


def covers(held, wanted):
    return LEVELS.index(held or "none") >= LEVELS.index(wanted)


@cache
def key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def private_key():
    """One for the whole process, made on first use."""
    layout = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return key().private_bytes(*layout, serialization.NoEncryption()).decode()


@dataclass(eq=False)
class App:
    id: int
    slug: str
    permissions: dict = field(default_factory=lambda: dict(PERMISSIONS))
    events: list = field(default_factory=lambda: list(EVENTS))
    callback_urls: list = field(default_factory=list)

    @property
    def login(self):
        return f"{self.slug}[bot]"

    def hears(self, event):
        if event.startswith("installation"):
            return True
        return event in self.events and EVENTS[event] in self.permissions


@dataclass(eq=False)
class Installation:
    id: int
    account: str
    repos: list = field(default_factory=list)
    suspended: bool = False
    permissions: dict | None = None
    """Those that its owner has accepted, while the App asks for more."""


@dataclass
class Caller:
    """`kind` is anonymous, user, app (a JWT) or installation."""

    kind: str
    login: str | None = None
    app: App | None = None
    repos: list = field(default_factory=list)
    permissions: dict = field(default_factory=dict)
    expires: float = float("inf")
    installation_id: int | None = None

    def sees(self, repo):
        if not repo.private:
            return True
        return repo in self.repos or (self.kind == "user" and repo.level(self.login) != "none")

    def require(self, repo, *choices):
        """Refuse unless it holds one of the `choices`, such as "actions:write"."""
        if any(self._holds(repo, *choice.split(":")) for choice in choices):
            return
        if self.kind == "anonymous":
            raise Refusal(401, "Requires authentication")
        if self.kind == "installation":
            raise Refusal(403, "Resource not accessible by integration")
        if "checks:write" in choices:
            raise Refusal(403, "You must authenticate via a GitHub App.")
        raise Refusal(403, "Must have admin rights to Repository.")

    def _holds(self, repo, scope, level):
        if self.kind == "installation":
            reaches = level == "read" or repo in self.repos
            return reaches and covers(self.permissions.get(scope), level)
        if level == "read":
            return True
        if self.kind != "user" or scope == "checks":
            return False
        return scope in ("issues", "pull_requests") or covers(repo.level(self.login), "write")


class Tokens:
    def __init__(self, github):
        self.github = github
        self._callers = {}

    def issue(self, prefix, caller):
        token = f"{prefix}_{secrets.token_hex(18)}"
        self._callers[token] = caller
        return token

    def expire(self):
        for caller in list(self._callers.values()):
            if caller.app is self.github.app:
                caller.expires = 0

    def caller(self, authorization):
        if not authorization:
            return Caller("anonymous")
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "basic":
            user, _, password = base64.b64decode(token).decode().partition(":")
            token = password or user
        if (caller := self._callers.get(token)) and caller.expires > time.time():
            return caller
        if scheme.lower() == "bearer" and token.count(".") == 2:
            return self._app(token)
        raise Refusal(401, "Bad credentials")

    def _app(self, token):
        try:
            options = {"require": ["exp", "iat", "iss"]}
            claims = jwt.decode(token, key().public_key(), ["RS256"], options=options)
        except jwt.PyJWTError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if claims["exp"] > time.time() + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
        if str(claims["iss"]) not in (str(self.github.app_id), self.github.client_id):
            raise Refusal(404, "Integration not found")
        return Caller("app", app=self.github.app)
