"""Signed cookies and form tokens, and the stored sign-ins without which they count for nothing."""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from hashlib import sha256
from typing import Any

from fastapi import Request, Response
from itsdangerous import BadData, URLSafeSerializer

from drci.bot.scope import Bot
from drci.store import APP_WIDE
from drci.store.notes import Cache

SESSION_LASTS = timedelta(hours=12)
SIGN_IN_LASTS = timedelta(minutes=15)


@dataclass(frozen=True)
class Reach:
    """Repositories by id, as GitHub listed them at a sign-in. It opens no repository's page."""

    inside: frozenset[int] = frozenset()
    outside: frozenset[int] = frozenset()
    """The private ones that it left out."""


# By session.
SIGNED_IN = Cache("signed-in", Reach, SESSION_LASTS)


@dataclass(frozen=True)
class Session:
    """One browser. It has no login until GitHub has sent it back."""

    login: str | None = None
    id: str = field(default_factory=secrets.token_urlsafe)
    reach: Reach = field(default_factory=Reach)


class Sessions:
    def __init__(self, bot: Bot) -> None:
        settings = bot.settings
        shared = (settings.client_secret, settings.webhook_secret)
        self._key = "\n".join(secret.get_secret_value() for secret in shared if secret)
        self._now = bot.now
        self._notes = bot.store.of(APP_WIDE).notes
        self._secure = (settings.public_url or "").startswith("https:")
        # A browser takes a cookie with this prefix from no other subdomain.
        self._cookie = "__Host-drci" if self._secure else "drci"

    def of(self, request: Request) -> Session | None:
        fields = self._opened("session", request.cookies.get(self._cookie, ""))
        if not fields:
            return None
        login, session_id = fields
        reach = self._notes.get(SIGNED_IN, session_id) if login else Reach()
        return Session(login, session_id, reach) if reach else None

    def keep(self, session: Session, response: Response) -> None:
        if session.login:
            self._notes.put(SIGNED_IN, session.id, session.reach)
        sealed = self._sealed("session", [session.login, session.id], SESSION_LASTS)
        seconds = int(SESSION_LASTS.total_seconds())
        response.set_cookie(self._cookie, sealed, seconds, secure=self._secure, httponly=True)

    def revoke(self, session: Session) -> None:
        """Every copy of its cookie, on every replica."""
        self._notes.drop(SIGNED_IN, session.id)

    def end(self, session: Session, response: Response) -> None:
        self.revoke(session)
        response.delete_cookie(self._cookie, secure=self._secure, httponly=True)

    def state(self, session: Session, back_to: str) -> str:
        """What travels to GitHub and back, and signs in only the browser that set out."""
        proof = self._sealed(f"state {session.id}", True, SIGN_IN_LASTS)
        return self._sealed("way back", [back_to, proof], SESSION_LASTS)

    def returned(self, session: Session | None, state: str) -> tuple[str, bool]:
        """The path to go back to, and whether this session began that sign-in."""
        back_to, proof = self._opened("way back", state) or ("/", "")
        return back_to, bool(session and self._opened(f"state {session.id}", proof))

    def sign_out_token(self, login: str) -> str:
        """It outlasts the session, since a tab may be older than the newest sign-in."""
        return self._serializer("sign out").dumps(login)

    def may_sign_out(self, login: str, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.sign_out_token(login).encode())

    def form_token(self, session: Session, action: str) -> str:
        """Good for one session and one action. Each copy of a form gets its own."""
        return self._sealed(f"form {session.id} {action}", secrets.token_hex(16), SESSION_LASTS)

    def form_id(self, session: Session, action: str, token: str) -> str | None:
        """What tells this copy of the form from others; None if we did not make it."""
        form_id: str | None = self._opened(f"form {session.id} {action}", token)
        return form_id

    def _sealed(self, purpose: str, value: object, lasts: timedelta) -> str:
        return self._serializer(purpose).dumps([int((self._now() + lasts).timestamp()), value])

    def _opened(self, purpose: str, sealed: str) -> Any:
        try:
            expires, value = self._serializer(purpose).loads(sealed)
        except BadData:
            return None
        return value if self._now().timestamp() < expires else None

    def _serializer(self, purpose: str) -> URLSafeSerializer:
        signing = {"digest_method": sha256, "key_derivation": "hmac"}
        return URLSafeSerializer(self._key, purpose, signer_kwargs=signing)
