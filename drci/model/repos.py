"""Repositories, their commits and their pull requests."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Commit:
    """A commit of a base branch."""

    sha: str
    pull: int | None = None
    """The pull request that it landed."""
    reverts: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Landing(Commit):
    """A commit on the first-parent line of a branch."""

    title: str
    at: datetime


@dataclass(frozen=True)
class Repo:
    id: int
    name: str
    """`owner/name`. It can change, so data is keyed by `id`."""
    url: str
    default_branch: str
    private: bool
    installation_id: int | None = None


@dataclass(frozen=True)
class Pull:
    number: int
    title: str
    author: str
    url: str
    head_sha: str
    head_branch: str
    base_branch: str
    from_fork: bool = False
    draft: bool = False
    open: bool = True
    conflicts: bool | None = None
    """None while GitHub is still working it out."""
    merged_as: str | None = None
    below: int | None = None
    """The pull request under this one in a ghstack stack."""
