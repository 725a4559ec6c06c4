"""What a repository's workflow files say about its jobs. Nothing here does I/O."""

from drci.workflow_files.declared import Change, DeclaredJob, Start, Work
from drci.workflow_files.document import MAX_BYTES
from drci.workflow_files.reading import FOLDER, read_workflows
from drci.workflow_files.workflow import Workflow

__all__ = [
    "FOLDER",
    "MAX_BYTES",
    "Change",
    "DeclaredJob",
    "Start",
    "Work",
    "Workflow",
    "read_workflows",
]
