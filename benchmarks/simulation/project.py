"""The project under test: its tests, and the ways in which they can fail."""

from dataclasses import dataclass
from enum import Enum

FILES = {
    "unit": ("config", "data", "schedule", "tokens", "metrics", "export"),
    "gpu": ("attention", "norm", "optimizer", "reduce", "pipeline", "checkpoint"),
}
ASPECTS = (
    *("forward", "backward", "empty_input", "large_batch", "resume"),
    *("mixed_precision", "defaults", "round_trip", "uneven_sizes", "two_steps"),
)
MODULES = tuple(f"trainer/part_{letter}.py" for letter in "abcdefghijklmnopqrstuvwxyz")


@dataclass(frozen=True)
class Case:
    suite: str
    file: str
    name: str


CASES = tuple(
    Case(suite, f"tests/{suite}/test_{topic}.py", f"test_{topic}_{aspect}")
    for suite, topics in FILES.items()
    for topic in topics
    for aspect in ASPECTS
)


class Error(Enum):
    EXCEPTION = "exception"
    MISMATCH = "mismatch"
    TIMEOUT = "timeout"
    IMPORT = "import"
    NETWORK = "network"
    DISK_FULL = "disk full"
    GPU_LOST = "GPU lost"


IN_A_TEST = (Error.EXCEPTION, Error.MISMATCH, Error.TIMEOUT)


@dataclass(frozen=True)
class Fault:
    case: Case
    error: Error
    settings: tuple[str, ...]
    rate: float = 1.0

    def __str__(self):
        return f"{self.error.value} in {self.case.name} on {', '.join(self.settings)}"

    @property
    def stops_the_tests(self):
        return self.error not in IN_A_TEST
