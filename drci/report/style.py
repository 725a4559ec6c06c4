"""How a repository wants to be spoken to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from drci.report.links import Links
from drci.report.templates import render


@dataclass(frozen=True)
class Style:
    languages: Sequence[str] = ("en",)
    alias: str = "te-ci"
    links: Links = field(default_factory=Links)
    templates_dir: Path | None = None
    stateless: bool = False
    """drci runs as an Action or from a token, so the commands that need a database do not work."""
    jobs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The lists of the repository's `[jobs]`."""

    def jobs_line(self, key: str, glob: str) -> str:
        """The line of `[jobs]` with one more glob. A JSON list of strings is TOML too."""
        globs = list(dict.fromkeys([*self.jobs.get(key, ()), glob]))
        return f"{key} = {json.dumps(globs, ensure_ascii=False)}"

    def render(self, name: str, **values: object) -> list[str]:
        """The template's text in each language."""
        return [
            render(name, language, self.templates_dir, style=self, **values)
            for language in dict.fromkeys(self.languages)
        ]
