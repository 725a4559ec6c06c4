"""What a built-in rule can tell the engine about itself. The engine never reads a rule's name."""

from enum import Enum


class Mark(Enum):
    """What a line that is no error says about the log. A rule declares one as its `mark`."""

    STEP = "step"
    """A step starts. The group `name` is its title."""
    STAGE = "stage"
    """A part of the job starts that has a `name` but no exit status of its own."""
    GROUP_END = "group-end"
    STEP_ERROR = "step-error"
    COMMAND = "command"
    """A shell shows the command that it is about to run."""
    MERGE = "merge"
    """The checkout says that it merged `head` into `base`."""
    JOB_FINISHED = "job-finished"
    JOB_PASSED = "job-passed"
    JOB_FAILED = "job-failed"

    SESSION = "session"
    """A test runner starts."""
    TEST_RESULT = "test-result"
    """One line says that a test failed, and no report follows."""
    TEST_SECTION = "test-section"
    """pytest's report of a failed test starts."""
    TEST_REPORT = "test-report"
    """A failed test's report starts, and lasts until another mark ends it."""
    TEST_HEADING = "test-heading"
    """A failed test's report starts, and nothing will mark its end."""
    TEST_START = "test-start"
    TEST_END = "test-end"
    """A test has failed, and its output is above this line."""
    TEST_RERUN = "test-rerun"
    CAPTURED = "captured"
    """pytest shows a `stream` that it captured from the test."""
    REPORT_END = "report-end"
    EXPECTED = "expected"
    """The reports that follow are of tests that did not fail the run."""
    RETRY = "retry"
    PASSED_ON_RETRY = "passed-on-retry"
    """The `tests` that failed have passed; without that group, all of them have."""
    RESTART_PASSED = "restart-passed"
    """The whole command was started again, and passed."""

    TRACEBACK = "traceback"
    HANDLED = "handled"
    """The exception above was caught, and its handler raised the next one."""
    RETHROWN = "rethrown"
    """This exception only passes on one that is quoted below."""
    PROBE = "probe"
    """The precision probe says `what` it found, and `where`."""

    QUOTED_RANK = "quoted-rank"
    """A launcher or a harness goes on to quote one `rank`."""
    PROCESS = "process"
    """It links a `pid` to a rank."""
    STOPPED_PROCESS = "stopped-process"
    WORLD = "world"
    """It gives the number of ranks, as `size`."""
    LABELS_ARE_NOT_RANKS = "labels-are-not-ranks"
    ENQUEUED = "enqueued"
    """A rank gives the `count` of collectives that it has reached."""
    RANKS_HIDDEN = "ranks-hidden"
    """The launcher shows the output of some ranks only."""


TEST_NAMES = (
    Mark.TEST_RESULT,
    Mark.TEST_SECTION,
    Mark.TEST_REPORT,
    Mark.TEST_HEADING,
    Mark.TEST_START,
    Mark.TEST_END,
    Mark.TEST_RERUN,
)
"""The marks that name a test, in the group `test`."""


class Trait(Enum):
    """How the engine treats a rule's lines, beyond their role. A rule lists its `traits`."""

    ECHO = "echo"
    """The line is a command or source code, so not even a repository's rule applies to it."""
    ASSERTION = "assertion"
    """It may only check that a launcher passed, and then the ranks' errors say more."""
    CRASH = "crash"
    """What the process printed before it crashed may say more."""
    ABORT = "abort"
    """A rank does this when a peer has let it down."""
    OFTEN_CAUGHT = "often-caught"
    """Code often catches this exception, as it does those of the general rules."""
    VAGUE = "vague"
    """The line is the same whatever the reason, so two of them prove no common cause."""
    LINT_VERDICT = "lint-verdict"
    """The linter's complaints may be in an earlier command."""
    BLAMES_AN_EARLIER_STEP = "blames-an-earlier-step"
    JOB_TIME_LIMIT = "job-time-limit"
    """Errors after it come from stopping the job."""
    REFUSAL = "refusal"
    TIMED_OUT_WAITING = "timed-out-waiting"
    """The rank that says it was waiting in a collective."""
    SAYS_NOTHING_OF_PEERS = "says-nothing-of-peers"
    """A rank that does not report this error is no more suspect for that."""
    LAUNCHER_VERDICT = "launcher-verdict"
    """It may name the first rank that failed, even with no exit code."""

    # One rule has each of these. It gives its words to what the engine finds without its patterns.
    FOR_ANY_EXCEPTION = "for-any-exception"
    FOR_ANY_ERROR = "for-any-error"
    FOR_ANY_FAILED_TEST = "for-any-failed-test"
    FOR_LAST_OUTPUT = "for-last-output"
    FOR_FAILED_SET_UP = "for-failed-set-up"
    FOR_NOT_FINITE = "for-not-finite"
    FOR_MERGE_CONFLICT = "for-merge-conflict"
    FOR_FAILURES_LEFT_OUT = "for-failures-left-out"
