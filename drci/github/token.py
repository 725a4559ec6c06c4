"""Act as whoever owns a token: a person, or a workflow."""

from functools import cached_property

from drci.github.api import Api
from drci.github.errors import RefusedError
from drci.github.payloads import repo_of
from drci.model import Repo

WORKFLOW_LOGIN = "github-actions[bot]"
INSTALLATION_TOKEN = "ghs_"


class TokenOwner:
    def __init__(self, api: Api) -> None:
        self.api = api

    @cached_property
    def login(self) -> str:
        """GitHub does not tell a workflow's token who it is."""
        if self.api.token.startswith(INSTALLATION_TOKEN):
            return WORKFLOW_LOGIN
        try:
            return str(self.api.get("/user")["login"])
        except RefusedError:
            return WORKFLOW_LOGIN

    def api_for(self, repo: Repo) -> Api:
        return self.api

    def repo(self, name: str) -> Repo:
        return repo_of(self.api.get(f"/repos/{name}"), None)
