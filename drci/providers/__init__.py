"""The CI systems whose jobs drci can read and rerun."""

from drci.providers.actions.system import Actions
from drci.providers.circleci import CircleCi
from drci.providers.system import Access, CiSystem

__all__ = ["SYSTEMS", "Access", "CiSystem"]

SYSTEMS: list[type[CiSystem]] = [Actions, CircleCi]
