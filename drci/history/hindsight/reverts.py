"""Which commit of a branch undid which."""

import re
from collections.abc import Iterable, Mapping, Sequence

from drci.model import Landing, Pull

QUOTED = re.compile(r'(?:Revert|Reapply) "(.+)"(?: \(#\d+\))?')
NUMBER_AT_END = re.compile(r"\(#(\d+)\)$")
# GitHub's button for reverting makes a branch of this name.
REVERT_BRANCH = re.compile(r"(?:Merge pull request #\d+ from [^/\s]+/)?revert-(\d+)-")


def reverts_in(
    commits: Sequence[Landing], pulls: Mapping[str, Pull], parts: Mapping[str, str]
) -> dict[str, Landing]:
    """By the commit that was undone. `commits` are oldest first, and `pulls` by their commit.

    `parts` has that commit for each one that landed with it.
    """
    by_sha: dict[str, str] = {}
    by_number: dict[int | None, str] = {}
    by_title: dict[str, set[str]] = {}
    reverts: dict[str, Landing] = {}

    def undone_by(commit: Landing, pull: Pull | None) -> Iterable[str]:
        if named := [by_sha[sha] for sha in commit.reverts if sha in by_sha]:
            return named
        for text in (commit.title, pull.head_branch if pull else ""):
            if (branch := REVERT_BRANCH.match(text)) and int(branch[1]) in by_number:
                return [by_number[int(branch[1])]]
        if not (quoted := QUOTED.fullmatch(pull.title if pull else commit.title)):
            return []
        if (number := NUMBER_AT_END.search(quoted[1])) and int(number[1]) in by_number:
            return [by_number[int(number[1])]]
        # Titles repeat, and one that names an unknown commit may mean a namesake of long ago.
        namesakes = by_title.get(quoted[1], set())
        return namesakes if len(namesakes) == 1 and not commit.reverts else []

    for commit in commits:
        pull, whole = pulls.get(commit.sha), parts.get(commit.sha, commit.sha)
        for sha in {*undone_by(commit, pull)} - {whole}:
            reverts.setdefault(sha, commit)
        by_sha |= dict.fromkeys([commit.sha, *([pull.head_sha] if pull else [])], whole)
        by_number[pull.number if pull else commit.pull] = commit.sha
        title = pull.title if pull else NUMBER_AT_END.sub("", commit.title).strip()
        by_title.setdefault(title, set()).add(commit.sha)
    return reverts


def is_back(sha: str, reverts: Mapping[str, Landing]) -> bool:
    """Its revert was reverted in turn, and that still stands."""
    undoing = reverts.get(reverts[sha].sha)
    return undoing is not None and (undoing.sha not in reverts or is_back(undoing.sha, reverts))
