"""What all visits share."""

from dataclasses import replace
from urllib.parse import urlsplit

from drci.bot.notes import CONFIG_FILE
from drci.bot.scope import Bot, Scope
from drci.bot.timers.installations import Listing
from drci.github.sign_in import SignIn
from drci.model import Repo
from drci.report.links import SIGN_IN_CALLBACK, Links
from drci.report.style import Style
from drci.service.pages.allowances import CONFIG_FILES, Allowances
from drci.service.pages.questions import BRIEF_SECONDS, Questions, wait_for
from drci.service.pages.sessions import Sessions
from drci.service.webhook import Intake
from drci.settings import Settings
from drci_rerun import Role

LAST_CONFIG_FILE = replace(CONFIG_FILE, lasts=None)


class Site:
    def __init__(self, bot: Bot, intake: Intake) -> None:
        self.bot, self.intake = bot, intake
        self.root = urlsplit(bot.settings.public_url or "").path
        """The path under which a proxy serves drci, usually empty."""
        self.links = Links(self.root)
        self.sign_in = _sign_in_of(bot.settings)
        self.sessions = Sessions(bot) if self.sign_in else None
        self.allowances = Allowances(bot)
        self.roles = Questions[Role]("role", bot.now, repeats_failed=True)
        self.listings = Questions[Listing]("repositories", bot.now)
        self._styles = Questions[Style]("config", bot.now)
        self._app_pages = Questions[str]("page", bot.now)

    def install_url(self) -> str | None:
        question = self._app_pages.ask(
            "the App", lambda: self.bot.app.description["html_url"], may_ask=lambda: True
        )
        wait_for([question], BRIEF_SECONDS)
        return f"{question.answer}/installations/new" if question and question.answer else None

    def stored_scope(self, repo: Repo) -> Scope | None:
        """With the config last seen, so that reading it asks GitHub nothing."""
        scope = Scope(self.bot, repo, LAST_CONFIG_FILE)
        return scope if scope.data.notes.get(LAST_CONFIG_FILE) is not None else None

    def style_of(self, repo: Repo) -> Style:
        """In one language. The config last seen will do, so that pages work without GitHub."""
        scope = self.stored_scope(repo)
        style = scope.style if scope else self._fetched_style(Scope(self.bot, repo))
        if style is None:
            return Style(templates_dir=self.bot.settings.templates_dir)
        return replace(style, languages=style.languages[:1])

    def _fetched_style(self, scope: Scope) -> Style | None:
        question = self._styles.ask(
            scope.repo.name,
            lambda: scope.style,
            may_ask=lambda: self.allowances.take(CONFIG_FILES, scope.repo, None),
        )
        wait_for([question], BRIEF_SECONDS)
        return question.answer if question else None


def _sign_in_of(settings: Settings) -> SignIn | None:
    if not (settings.client_id and settings.client_secret and settings.public_url):
        return None
    return SignIn(
        web_url=settings.web_url,
        api_url=settings.github_url,
        client_id=settings.client_id,
        client_secret=settings.client_secret.get_secret_value(),
        callback_url=settings.public_url + SIGN_IN_CALLBACK,
    )
