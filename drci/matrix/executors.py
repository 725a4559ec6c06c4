"""The executors, by the names that `DRCI_EXECUTORS` and `drci run --executor` take."""

from typing import TYPE_CHECKING

from drci.matrix.actions import ActionsExecutor
from drci.matrix.executor import Executor
from drci.matrix.local import LocalExecutor
from drci.matrix.slurm import SlurmExecutor
from drci.model import UserError

if TYPE_CHECKING:
    from drci.settings import Settings

EXECUTORS: dict[str, type[Executor]] = {
    "local": LocalExecutor,
    "slurm": SlurmExecutor,
    "actions": ActionsExecutor,
}


def for_service(name: str, settings: "Settings") -> Executor:
    return EXECUTORS[name].for_service(settings)


def check_names(settings: "Settings") -> None:
    for name in settings.executors.values():
        if name not in EXECUTORS:
            raise UserError(f"DRCI_EXECUTORS: {name!r} is no executor; use {', '.join(EXECUTORS)}")
