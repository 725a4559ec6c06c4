"""The part of a path that is the same on every machine."""

import re

TEMPORARY = "<temporary>"

# The folder into which each CI system checks out, and the one for installed packages.
ROOT = re.compile(
    r".*/(?:site|dist)-packages/"
    r"|.*?/([^/]+)/\1/"  # Actions
    r"|.*?/buildkite[^/]*/builds/(?:[^/]+/){3}"
    r"|/builds/(?:[^/]+/){2}"  # GitLab
    r"|.*?/jenkins[^/]*/(?:[^/]+/)?workspace/[^/]+/"
    r"|.*?/_?work/\d+/s/"  # Azure Pipelines
    r"|/(?:home/[^/]+|root)/project/"  # CircleCI
)
# drci checks each run of a cell out afresh, wherever the operator keeps its data.
CELL_ROOT = re.compile(r"(?!.*/(?:site|dist)-packages/).*?/checkouts/[0-9a-f]{16}/")
TEMPORARY_ROOT = re.compile(
    r"(?:/private)?/var/folders/[^/]+/[^/]+/T/|/dev/shm/|(?:/[^/]*+)*?/(?:tmp|_temp|Temp)/"
)
# Python's tempfile adds eight such characters to a prefix.
RANDOM_ENDING = re.compile(r"(?:^tmp|[_.-])[a-z0-9_]{8}$")
SOURCE_FILE = re.compile(r"\.(?:pyi?|c|cc|cpp|cuh?|h|hpp|hip|rs|go|java|[jt]sx?|rb|sh)$")
FOLDERS_KEPT = 2
FOLDERS_OF_THE_MACHINE = 2


def in_repository(path: str) -> str:
    """From the checkout, where that can be told. Otherwise only the last folders are kept."""
    path = re.sub(r"^[A-Za-z]:|^~", "", re.sub(r"[/\\]+", "/", path))
    if not path.startswith("/"):
        return re.sub(r"^(?:\.\.?/)+", "", path)
    if cell := CELL_ROOT.match(path):
        return path[cell.end() :]
    if temporary := TEMPORARY_ROOT.match(path):
        return _temporary(path[temporary.end() :])
    if root := ROOT.match(path):
        return path[root.end() :]
    *folders, name = path.strip("/").split("/")
    is_source = bool(SOURCE_FILE.search(name))
    if len(folders) <= FOLDERS_OF_THE_MACHINE and not is_source:
        return "/".join([*folders[-1:], name])
    return "/".join([*folders[FOLDERS_OF_THE_MACHINE:][-FOLDERS_KEPT:], name])


def _temporary(path: str) -> str:
    """The first name is always made up. A program chooses the later ones, unless they look so."""
    first, *rest = path.split("/")
    if not rest:
        return TEMPORARY + "".join(re.findall(r"\.[a-z]{1,4}$", first))
    if first.startswith("pytest-of-"):
        rest = rest[2:]
    if first.startswith("torchinductor"):
        rest = []
    stems = (re.sub(r"\.\w{1,4}$", "", name) for name in rest)
    chosen = (
        name for name, stem in zip(rest, stems, strict=True) if not RANDOM_ENDING.search(stem)
    )
    return "/".join([TEMPORARY, *chosen])
