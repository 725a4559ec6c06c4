"""The issues that drci opens in one repository."""

from collections.abc import Iterator
from dataclasses import dataclass

from drci.github.api import Api, Json
from drci.github.errors import NotFoundError


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    is_open: bool


class Issues:
    def __init__(self, api: Api, repo_path: str) -> None:
        self._api, self._path = api, f"{repo_path}/issues"

    def get(self, number: int) -> Issue | None:
        """None for a pull request, and for an issue that was deleted or moved elsewhere."""
        try:
            found = self._api.get(f"{self._path}/{number}")
        except NotFoundError as error:
            # While a repository's issues are turned off, they are only hidden.
            if "disabled" in error.message:
                raise
            return None
        if found and found["number"] == number and "pull_request" not in found:
            return _issue_of(found)
        return None

    def opened_by(self, login: str) -> Iterator[Issue]:
        """Open or closed, newest first."""
        listed = self._api.pages(self._path, None, creator=login, state="all")
        return (_issue_of(each) for each in listed if "pull_request" not in each)

    def create(self, title: str, body: str) -> int:
        return int(self._api.write("POST", self._path, {"title": title, "body": body})["number"])

    def change(self, before: Issue, after: Issue) -> None:
        """The state is sent only if it changes, so that an edit cannot undo a person's closing."""
        fields: Json = {"title": after.title, "body": after.body}
        if after.is_open != before.is_open:
            state, reason = ("open", "reopened") if after.is_open else ("closed", "completed")
            fields |= {"state": state, "state_reason": reason}
        self._api.write("PATCH", f"{self._path}/{after.number}", fields)


def _issue_of(found: Json) -> Issue:
    return Issue(found["number"], found["title"], found["body"] or "", found["state"] == "open")
