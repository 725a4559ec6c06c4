"""What the use cases work with: the bot as a whole, and its view of one repository."""

import base64
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from drci.bot.notes import CONFIG_FILE
from drci.config import CONFIG_PATH, Config, parse_config
from drci.diagnosis.job import digest_of
from drci.github.api import Api
from drci.github.app import App
from drci.github.errors import ShadowError
from drci.github.payloads import GHSTACK_BRANCH
from drci.github.repository import Repository
from drci.matrix.executor import Executor
from drci.matrix.executors import for_service
from drci.model import Pull, Repo, UserError
from drci.providers import SYSTEMS, Access, CiSystem
from drci.providers.client import Quota
from drci.report.links import Links
from drci.report.style import Style
from drci.settings import Settings
from drci.store import APP_WIDE, Store
from drci.store.notes import Cache
from drci.verdict.news import Interest

LOGS_REREAD_IN_ONE_TASK = 20

_making_executor = threading.Lock()


def utc_now() -> datetime:
    return datetime.now(UTC)


class Identity(Protocol):
    """Who drci is on GitHub: the App, or the owner of a token."""

    @property
    def login(self) -> str: ...

    def api_for(self, repo: Repo) -> Api: ...


@dataclass(frozen=True)
class Bot:
    store: Store
    identity: Identity
    settings: Settings
    now: Callable[[], datetime] = field(default=utc_now)
    shadow: bool = False
    """Judge, but write nothing to GitHub and run nothing."""
    stateless: bool = False
    """The store is forgotten when this process ends."""
    remarks: bool = True
    """Download artifacts for what changes no verdict, such as coverage."""
    systems: Sequence[type[CiSystem]] = field(default_factory=lambda: SYSTEMS)
    _executors: dict[str, Executor] = field(default_factory=dict)

    @property
    def app(self) -> App:
        """For what only the service does."""
        assert isinstance(self.identity, App)
        return self.identity

    def executor_for(self, repo: Repo) -> Executor | None:
        """One of each for the process, which shares out the machine. It may raise a UserError."""
        name = self.settings.executor_for(repo.name)
        with _making_executor:
            if name and name not in self._executors:
                self._executors[name] = for_service(name, self.settings)
        return self._executors[name] if name else None

    def workspace(self, repo: Repo) -> Path:
        """Where the repository's cells are checked out."""
        return self.settings.data_dir.resolve() / "cells" / str(repo.id)


@dataclass
class Rereads:
    """One task's budget for reading stored logs again."""

    done: int = 0
    are_unfinished: bool = False
    hold_up_verdicts: bool = False
    """A log of the head, of the base or of a waiver has had to wait."""

    def take(self, can_wait: bool) -> bool:
        if self.done < LOGS_REREAD_IN_ONE_TASK:
            self.done += 1
            return True
        self.are_unfinished = True
        self.hold_up_verdicts |= not can_wait
        return False


class Scope:
    """The bot in one repository, for the length of one task."""

    def __init__(self, bot: Bot, repo: Repo, config_file: Cache[str] = CONFIG_FILE) -> None:
        self._config_file = config_file
        self.rereads = Rereads()
        self.late_commits: set[str] = set()
        """Those for which another CI system has to be asked again."""
        self.bot = bot
        self.repo = repo
        self.data = bot.store.of(repo.id)
        self.writes = 0
        """How many this task has sent to GitHub."""
        self.github = Repository(bot.identity.api_for(repo).guarded(self._before_write), repo)

    @property
    def installation_id(self) -> int:
        return self.repo.installation_id or 0

    @property
    def access(self) -> Access:
        quota = Quota(self.bot.store.of(APP_WIDE).notes, self.bot.now)
        return Access(self.bot.settings, self.github, self.data.notes, self.bot.shadow, quota)

    @property
    def systems(self) -> list[CiSystem]:
        """Those that the operator has set up."""
        known, settings = self.bot.systems, self.bot.settings
        return [system(self.access) for system in known if system.is_set_up(settings)]

    def system(self, provider: str) -> CiSystem:
        named = (system for system in self.systems if system.name == provider)
        return next(named, None) or CiSystem(self.access)

    @property
    def config(self) -> Config:
        return self._config_and_error[0]

    @property
    def config_error(self) -> str | None:
        return self._config_and_error[1]

    @cached_property
    def rules_digest(self) -> str:
        return digest_of(self.config.rules)

    @property
    def style(self) -> Style:
        settings = self.bot.settings
        return Style(
            languages=self.config.languages,
            alias=self.config.alias,
            links=Links(None if self.bot.stateless else settings.public_url),
            templates_dir=settings.templates_dir,
            stateless=self.bot.stateless,
            jobs=self.config.jobs.model_dump(),
        )

    def fetch_pull(self, number: int) -> Pull:
        """The pull request as it is now, which no webhook can promise."""
        repo, pull = self.github.pull(number)
        if repo != self.repo:
            self.bot.store.save_repo(repo)
            self.repo, self.github = repo, Repository(self.github.api, repo)
        stored = self.data.pulls.get(number)
        if stored and not pull.open and not pull.merged_as:
            pull = replace(pull, merged_as=stored.merged_as)
        if list(self.data.heads.of(number))[-1:] != [pull.head_sha]:
            self.data.heads.record(number, pull.head_sha, self.bot.now())
        if pull != stored:
            self.data.pulls.save(pull)
        return pull

    def evidence_branch(self, pull: Pull | Interest) -> str:
        """The branch whose CI is the base's. A ghstack pull request's own base has none."""
        stacked = GHSTACK_BRANCH.fullmatch(pull.base_branch)
        return self.repo.default_branch if stacked else pull.base_branch

    def _before_write(self, method: str, path: str) -> None:
        """This is what keeps shadow mode's promise."""
        if self.bot.shadow:
            raise ShadowError(method, path)
        self.bot.store.writes.record(self.installation_id)
        self.writes += 1

    @cached_property
    def _config_and_error(self) -> tuple[Config, str | None]:
        def fetch() -> str:
            return base64.b64encode(self.github.file(CONFIG_PATH) or b"").decode()

        return _parse(self.data.notes.remember(self._config_file, "", fetch))


@lru_cache(maxsize=256)
def _parse(encoded: str) -> tuple[Config, str | None]:
    try:
        return parse_config(base64.b64decode(encoded)), None
    except UserError as error:
        return Config(), str(error)
