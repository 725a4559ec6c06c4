"""What broke in a job."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from drci.model.messages import Text


class Category(StrEnum):
    """What broke."""

    MERGE_CONFLICT = auto()
    EXIT_CODE_MISMATCH = auto()
    PRECISION_OVERFLOW = auto()
    PRECISION_MISMATCH = auto()
    COLLECTIVE_TIMEOUT = auto()
    COLLECTIVE_ERROR = auto()
    RENDEZVOUS = auto()
    GPU_OOM = auto()
    HOST_OOM = auto()
    CUDA_ERROR = auto()
    CRASH = auto()
    HARDWARE = auto()
    INFRA = auto()
    TIMEOUT = auto()
    BUILD_ERROR = auto()
    DEPENDENCY = auto()
    LINT = auto()
    TEST_FAILURE = auto()
    UNKNOWN = auto()


INFRASTRUCTURE = (Category.INFRA, Category.HARDWARE)
"""The machine or the network failed, and not the code under test."""


class Aspect(StrEnum):
    """A respect in which two failures can differ."""

    ERROR = auto()
    PLACE = auto()
    COLLECTIVE = auto()
    HANG = auto()
    CALLER = auto()
    SCRIPT = auto()
    LIBRARY = auto()
    SEQUEL = auto()
    FIGURES = auto()
    REPEATS = auto()
    TIMES_THE_LIMIT = auto()
    WRONG_ELEMENTS = auto()
    DISTANCE = auto()
    MEASURE = auto()
    ALLOCATION = auto()
    STEPS_DONE = auto()
    PERCENT_DONE = auto()
    OUTLIVED = auto()
    """The base's log has the error, but not as the cause of a failure."""
    RULES = auto()


@dataclass(frozen=True)
class Occurrence:
    """Where a failure struck, and how hard. What the log does not show is empty."""

    file: str = ""
    function: str = ""
    source: str = ""
    """These three are of the innermost frame in the repository's own code."""
    caller: str = ""
    """The source text of the repository's next frame."""
    script: str = ""
    """The file that was run, for an error outside a test."""
    library: str = ""
    """The function and the source text that raised the error, if outside the repository."""
    collective: str = ""
    sequel: tuple[str, ...] = ()
    """A digest of each further line of the message."""
    figures: str = ""
    """Whole numbers that are seldom sampled, such as a tensor's shape."""
    sizes: tuple[tuple[Aspect, float], ...] = ()
    hang: str = ""
    """Its kind, such as `cycle`."""


@dataclass(frozen=True)
class Difference:
    """How a failure differs from the nearest one on the base."""

    aspect: Aspect
    on_base: str = ""
    here: str = ""
    is_certain: bool = True
    """Otherwise two runs of one bug may differ in this way too."""
    branch: str = ""

    def worded(self, wordings: Mapping[str, str]) -> str:
        return wordings[self.aspect].format(base=self.branch, on_base=self.on_base, here=self.here)


class Ground(StrEnum):
    """Why a line was taken for the cause, or why it was set aside."""

    ONLY_ERROR = auto()
    DEEPEST = auto()
    FIRST_OF_EQUALS = auto()
    LAST_OF_HINTS = auto()
    NOTHING_BETTER = auto()
    OWN_RULE = auto()
    COMPLAINT = auto()
    UNCAUGHT = auto()
    BEGAN_A_CHAIN = auto()
    IN_THE_REPORT = auto()
    INDEPENDENT = auto()
    GUESS = auto()

    IN_THE_BASELINE = auto()
    LONG_BEFORE_THE_END = auto()
    REFUSED_BEFORE_THE_TIME_LIMIT = auto()
    OUTLIVED_BUT_HAS_VICTIMS = auto()
    OUTLIVED = auto()
    HANDLED = auto()
    BEFORE_THE_CRASH = auto()
    CARRIED_ON = auto()
    OUTLIVED_BEFORE = auto()
    AFTER_THE_CRASH = auto()
    OWN_SERVER = auto()
    CLEAN_UP = auto()
    SENT_BY_A_TIME_LIMIT = auto()
    AFTER_THE_STOP = auto()
    AFTER_THE_TIME_LIMIT = auto()
    AFTER_A_PEER_FAILED = auto()
    GAVE_UP_AFTER_A_CRASH = auto()
    CAUGHT = auto()
    CHECKS_ANOTHER = auto()
    EARLIER_LAUNCH = auto()
    ELSEWHERE = auto()
    JOB_PASSED = auto()
    DID_NOT_END_THE_JOB = auto()

    EXIT = auto()
    WRAPPER = auto()
    HINT = auto()
    VICTIM = auto()
    SYMPTOM = auto()
    RELATIONAL = auto()
    LESS_SPECIFIC = auto()
    NOT_FIRST = auto()


@dataclass(frozen=True)
class SetAside:
    """An error that was not taken for the cause."""

    line: int | None
    text: str
    ground: Ground
    times: int = 1


@dataclass(frozen=True)
class SourceLine:
    """A place in the code that a failure points at."""

    path: str
    """As it was printed. For an installed package, from the package's folder on."""
    line: int
    function: str = ""
    source: str = ""
    is_installed: bool = False
    """It is the repository's code only if the job installed the repository."""


class Standing(StrEnum):
    """A rank's part in a hang."""

    AT_FAULT = auto()
    SUSPECTED = auto()
    IN_CYCLE = auto()
    HELD_UP = auto()
    """It is in the collective that cannot finish."""
    WAITING = auto()
    """It is in another collective."""
    ELSEWHERE = auto()
    UNSEEN = auto()


@dataclass(frozen=True)
class Position:
    """Where some ranks of a hung job stand."""

    ranks: str
    """Such as `0-2,5`. Empty for a process whose rank is not known."""
    standing: Standing
    collective: str = ""
    frames: tuple[SourceLine, ...] = ()
    """Innermost first."""


@dataclass(frozen=True)
class Launch:
    """How to start a failed program again, without what belongs to the CI machine."""

    command: tuple[str, ...] = ("pytest",)
    """Empty when the log does not show enough."""
    takes_test: bool = True
    """A test's id completes the command."""
    ranks: int | None = None
    seeds: tuple[tuple[str, str], ...] = ()
    """Each is the name of a variable or of an option of pytest, and its value."""
    directory: str = ""


PLACEHOLDER = r"(?<!\$)\{(\w+)\}"
"""In the config's template for that command. `${NAME}` is the shell's."""


BY_NAME = "job:"


@dataclass(frozen=True)
class Failure:
    """One root cause in one job. Its strings are redacted, but were written by strangers."""

    category: Category
    text: str
    signature: str
    """Names the test and the error. `drci.sameness` also compares the place and the size."""
    cause: str
    """Like the signature, but shared by different tests that fail in the same way."""
    line: int | None = None
    rank: int | None = None
    tests: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    step: str | None = None
    excerpt: tuple[str, ...] = ()
    victim_lines: tuple[int, ...] = ()
    rule: str | None = None
    title: Text = Text()
    explanation: Text = Text()
    advice: Text = Text()
    flaky: bool = False
    """The rule says that this kind of failure comes and goes."""
    vague: bool = False
    """Nothing but an exit status or the like: too common to be compared with another job's."""
    stopped_tests: bool = False
    """Because of it, some of the job's tests did not run."""
    occurrences: tuple[Occurrence, ...] = ()
    repeats: int = 1
    """How many lines of a file have this complaint, or how many seeds of a test this error."""
    kin: str = ""
    """Like the signature, but shared by messages that differ only in a file or a value."""
    speaks_of_a_seed: bool = False
    """Its test's report does, so a number in the test's id may be one."""
    formerly: tuple[tuple[str, str], ...] = ()
    """The signatures and causes that earlier rules gave it."""
    frames: tuple[SourceLine, ...] = ()
    """Its stack, innermost first and after the probe's line; or each line that is complained of."""
    grounds: tuple[Ground, ...] = ()
    """Why its line was chosen."""
    set_aside: tuple[SetAside, ...] = ()
    launch: Launch | None = None
    positions: tuple[Position, ...] = ()
    """Of a hang: the blamed ranks first."""
    is_attached: bool = False
    """It was found in files that the job uploaded, and not in its log."""

    @property
    def is_by_name(self) -> bool:
        """It stands for a job of which drci knows only the name, and that it failed."""
        return self.cause.startswith(BY_NAME)


@dataclass(frozen=True)
class Diagnosis:
    """What one log or JUnit report says. Failures come root cause first."""

    failures: tuple[Failure, ...] = ()
    flaky_tests: tuple[str, ...] = ()
    tested_merge: tuple[str, str] | None = None
    """The head and base of checkout's first `Merge <head> into <base>` line, unverified."""
    other_errors: tuple[Failure, ...] = ()
    """Errors beside the failures. Each may be harmless, or may be one more failure."""
    set_aside: tuple[SetAside, ...] = ()
    """Of a log with no failure: its errors."""
    refused: tuple[str, ...] = ()
    """Each dump that could not be read, with the reason."""
