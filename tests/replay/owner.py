"""The owner of a repository's CI, who replays its history, and the steps of such a history."""

import json
from datetime import timedelta

from tests.adoption.user import environment, invoke
from tests.bot.stories import open_pull


class Owner:
    def __init__(self, github, folder):
        self.github, self.folder, self.cache = github, folder, folder / "cache" / "drci"
        self.token = github.token_for("maintainer")

    @property
    def env(self):
        return environment(
            self.github,
            GITHUB_TOKEN=self.token,
            XDG_CACHE_HOME=self.cache.parent,
            DRCI_TIME_SCALE=0.001,
        )

    @property
    def requests(self):
        """Those of the last command, with its downloads."""
        return [*self.github.requests, *self.github.downloads]

    def run(self, *options, name="acme/trainer"):
        later(self.github)
        self.github.requests.clear()
        self.github.downloads.clear()
        return invoke(self.env, "replay", name, *map(str, options))

    def report(self, *options):
        result = self.run("--format", "json", *options)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def replay(self, *options):
        """By pull request, its answer and then its verdicts."""
        return {
            each["pull"]: (each["answer"], *(finding["verdict"] for finding in each["findings"]))
            for each in self.report(*options)["pulls"]
        }

    def config(self, text):
        (path := self.folder / "tried.toml").write_text(text)
        return path


def later(github, **span):
    github.advance(timedelta(**span or {"minutes": 5}))


def proposed(repo, log=None, **options):
    """An open pull request whose one job has ended."""
    pr = open_pull(repo, **options)
    pr.ci({"unit": log})
    later(repo.github)
    return pr


def closed(pr, how="close"):
    later(pr.github)
    getattr(pr, how)()
    later(pr.github)
    return pr.number


def merged(pr):
    return closed(pr, "merge")
