"""What one visitor may see. A method that needs an answer from GitHub raises NotYetError."""

from datetime import timedelta

from drci.bot.scope import Scope
from drci.bot.timers import installations
from drci.bot.timers.installations import Listing
from drci.github.errors import UnavailableError
from drci.model import Repo
from drci.service.pages.allowances import IN_PASSING, OUTSIDERS, READERS, Allowance
from drci.service.pages.questions import (
    ANSWER_KEPT,
    BRIEF_SECONDS,
    LONG_SECONDS,
    Question,
    wait_for,
)
from drci.service.pages.sessions import Reach
from drci.service.pages.site import Site
from drci_rerun import Role

# It outlasts a spent rate limit, and most of GitHub's outages.
PUBLIC_WITHOUT_AN_ANSWER = timedelta(hours=3)
REPOS_PER_REQUEST = 100


class TooOftenError(Exception):
    """The allowance is spent. Only someone who knows of the repository is told so."""


class Access:
    def __init__(self, site: Site, login: str | None, reach: Reach) -> None:
        self._site, self._bot, self._login, self._reach = site, site.bot, login, reach
        # A page that is made again must find the questions that it has waited for.
        self._roles: dict[int, Question[Role] | None] = {}
        self._listings: dict[int, Question[Listing] | None] = {}

    def may_see(self, repo: Repo) -> bool:
        """No, too, for a private one when GitHub cannot say: an error would show that it exists."""
        if repo.private and not self._login:
            return False
        ((_, listing),) = self._with_listings([repo])
        if listing and listing.refused:
            return False
        if repo.private or (listing and repo.id not in listing.public):
            return self._has_role(repo, Role.READ)
        if not self._is_recent(listing):
            raise UnavailableError(f"GitHub does not say whether {repo.name} is still public")
        return True

    def may_see_private_logs(self, repo: Repo) -> bool:
        return self._bot.settings.opens_logs(repo.name) or self._has_role(repo, Role.WRITE)

    def may_still_read(self, repo: Repo) -> bool:
        """Asks afresh, on the caller's thread."""
        self._site.roles.forget((repo.id, self._login))
        return not repo.private or self._fetch_role(repo) >= Role.READ

    def may_spend(self, repo: Repo, requests: int) -> bool:
        return self._site.allowances.take(self._allowance(repo), repo, self._login, requests)

    def role_if_known(self, repo: Repo) -> Role | None:
        """For a page that can do without it."""
        question = self._role(repo, IN_PASSING)
        wait_for([question], BRIEF_SECONDS)
        return question.answer if question else None

    def listed(self) -> tuple[list[tuple[Repo, bool]], bool]:
        """Each with whether that is confirmed. If not, they could read it when they signed in.

        Also whether the list is complete, which it may not be when GitHub gave no answer.
        """
        repos = [repo for repo in self._bot.store.repos() if self._login or not repo.private]
        listed, closed, is_complete = [], [], True
        for repo, listing in self._with_listings(repos):
            if listing and listing.refused:
                continue
            if not repo.private and listing and repo.id in listing.public:
                listed += [(repo, True)] if self._is_recent(listing) else []
                is_complete &= self._is_recent(listing)
            elif self._login and repo.id not in self._reach.outside:
                closed.append((repo, self._role(repo, IN_PASSING)))
            else:
                is_complete &= repo.private or listing is not None
        wait_for((question for _, question in closed), BRIEF_SECONDS)
        for repo, question in closed:
            role = question.answer if question else None
            if repo.id in self._reach.inside if role is None else role >= Role.READ:
                listed.append((repo, role is not None))
            else:
                is_complete &= role is not None
        return listed, is_complete

    def _with_listings(self, repos: list[Repo]) -> list[tuple[Repo, Listing | None]]:
        """Each with the newest word of its installation."""
        ids = [repo.installation_id or 0 for repo in repos]
        newest = {each: installations.last_listing(self._bot, each) for each in set(ids)}
        for repo, installation in zip(repos, ids, strict=True):
            stored = newest[installation]
            # For a private repository, the call for the role shows a refusal just as well.
            is_needed = not repo.private or (stored and stored.refused)
            if is_needed and installation not in self._listings:
                self._listings[installation] = self._list_again(repo, stored)
        for installation, stored in newest.items():
            question = self._listings.get(installation)
            wait_for([question], BRIEF_SECONDS if self._is_recent(stored) else LONG_SECONDS)
            known = filter(None, [question.answer if question else None, stored])
            newest[installation] = max(known, key=lambda each: each.at, default=None)
        return [(repo, newest[each]) for repo, each in zip(repos, ids, strict=True)]

    def _list_again(self, repo: Repo, stored: Listing | None) -> Question[Listing] | None:
        """About one request a minute, however many pages the list has."""
        installation, api = repo.installation_id or 0, self._bot.identity.api_for(repo)
        return self._site.listings.ask(
            installation,
            lambda: installations.list_again(self._bot, installation),
            may_ask=lambda: api.has_room or not self._is_recent(stored),
            kept=ANSWER_KEPT * (1 + (stored.repos if stored else 0) // REPOS_PER_REQUEST),
        )

    def _is_recent(self, listing: Listing | None) -> bool:
        return listing is not None and self._bot.now() - listing.at < PUBLIC_WITHOUT_AN_ANSWER

    def _has_role(self, repo: Repo, role: Role) -> bool:
        question = self._role(repo, self._allowance(repo))
        if question is None and repo.id in self._reach.inside:
            raise TooOftenError
        wait_for([question], LONG_SECONDS)
        return question is not None and (question.answer or Role.NONE) >= role

    def _role(self, repo: Repo, allowance: Allowance) -> Question[Role] | None:
        if self._login and repo.id not in self._roles:
            self._roles[repo.id] = self._site.roles.ask(
                (repo.id, self._login),
                lambda: self._fetch_role(repo),
                may_ask=lambda: self._site.allowances.take(allowance, repo, self._login),
            )
        return self._roles.get(repo.id)

    def _fetch_role(self, repo: Repo) -> Role:
        assert self._login
        github = Scope(self._bot, repo).github
        role = Role.named(github.role(self._login))
        # The role was asked for by name. After a rename, that may be another repository's.
        is_ours = role >= Role.READ and github.api.get(github.path)["id"] == repo.id
        return role if is_ours else Role.NONE

    def _allowance(self, repo: Repo) -> Allowance:
        return READERS if repo.id in self._reach.inside else OUTSIDERS
