"""When the base's failure excuses the head's, through `drci triage --against`."""

import random
import string

import pytest

from tests.bot.stories import pytest_log
from tests.diagnosis.pairs import against, miss, outcome, step, traceback
from tests.diagnosis.triage import failures, run, saved, triage

KEY, VALUE = "KeyError: 'window'", "ValueError: the vocabulary is empty"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {}"
WATCHDOG = "[rank0]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum={}, OpType={})"
UNUSED = "{}:{}:8: F401 [*] `os` imported but unused"
HOOK = "{:.<60}Failed\n- hook id: {}\n- {}"
DIFF = "diff --git a/{0} b/{0}\n@@ -1 +1 @@\n-x=1\n+x = 1"
TIME_LIMIT = "##[error]The action 'Test' has timed out after 60 minutes."


def one_test(error):
    return pytest_log(test_it=error).replace("train()", "assert check()")


def hook(name, said="exit code: 1"):
    return HOOK.format(name, name, said)


def mocha(*titles):
    reports = (
        f"  {n}) parser\n       {title}:\n     Error: the output differs\n      at f (t.js:1:9)\n"
        for n, title in enumerate(titles, 1)
    )
    return "\n".join([f"  {len(titles)} failing\n", *reports])


def unittest_run(*errors, test="test_speed", before=""):
    """A file of two tests, of which one raises each error while it handles the one before."""
    chain = "\n\nDuring handling of the above exception, another exception occurred:\n\n"
    stacks = chain.join(traceback(error, test).replace("<module>", "retry") for error in errors)
    report = f"{'=' * 70}\nERROR: {test} (__main__.Suite)\n{'-' * 70}\n{stacks}\n\n" * bool(errors)
    verdict = "FAILED (errors=1)" if errors else "OK"
    return f"{before}\n{report}{'-' * 70}\nRan 2 tests in 0.594s\n\n{verdict}"


GAVE_UP = "Exception: retry() exceed maximum number of retries."
SLOW = "AssertionError: 310.2 not greater than 320"
LOGGED = traceback(VALUE).replace("<module>", "handle")
REWROTE = hook("format", "files were modified by this hook")
SAYS_HOW = [
    (unittest_run(SLOW, GAVE_UP), unittest_run("TimeoutError: no reply", GAVE_UP), "new", SLOW),
    (
        one_test("AssertionError: too far\nE       assert 0.002 < 0.001"),
        one_test("AssertionError: too far\nE       assert 5000.0 < 0.001"),
        "new",
        "here by 5,000,000",
    ),
    (
        one_test("AssertionError: kl is 0.0021, over the limit"),
        one_test("AssertionError: kl is 9.5, over the limit"),
        "unknown",
        "the value 0.0021",
    ),
    (
        one_test("Failed: these differ\nE       loss"),
        one_test("Failed: these differ\nE       loss\nE       zeros"),
        "unknown",
        "the rest of the message",
    ),
    (traceback(KEY), traceback(KEY).replace("train.py", "eval.py"), "unknown", "script train.py"),
    (traceback(OOM.format("2 GiB")), traceback(OOM.format("3 GiB"), "mask"), "unknown", "at mask"),
    (one_test(miss(8)), one_test(miss(769_231)), "new", "by 8 times the limit; here by 769,231"),
    (one_test("assert 0.79 > 0.85"), one_test("assert 0.0 > 0.85"), "new", "here by 1,000"),
    (one_test(KEY), one_test(VALUE), "new", f"with another error: {KEY}"),
    (one_test("assert 404 == 200"), one_test("assert 500 == 200"), "new", "assert 404 == 200"),
    (traceback(KEY), traceback(KEY, "save"), "new", "at step (engine/loop.py); here at save"),
    (traceback(KEY), traceback(KEY, source="f(x)"), "new", "at out = model(batch); here at f(x)"),
    (traceback(OOM.format("20 MiB")), traceback(OOM.format("2.5 GiB")), "new", "here for 2.5 GiB"),
    (WATCHDOG.format(9, "ALLREDUCE"), WATCHDOG.format(9, "BROADCAST"), "new", "in ALLREDUCE; here"),
    (WATCHDOG.format(900, "SEND"), WATCHDOG.format(2, "SEND"), "new", "step 900; here at step 2"),
    (f"t.py .. [ 99%]\n{TIME_LIMIT}", f"t.py .\n{TIME_LIMIT}", "new", "after 99% of the tests"),
    (
        UNUSED.format("a.py", 1),
        f"{UNUSED.format('a.py', 1)}\n{UNUSED.format('a.py', 9)}",
        "new",
        "2 times here against 1 there",
    ),
    (one_test("assert 7 == 8"), one_test("assert 0 == 8"), "unknown", "the numbers 7, 8; here"),
    (one_test("assert 'a' == 'b'"), one_test("assert 'c' == 'b'"), "unknown", "assert 'a' == 'b'"),
    (traceback(KEY), traceback(KEY, file="other/loop.py"), "unknown", "(other/loop.py)"),
    (
        traceback("RuntimeError: CUDA error: an illegal memory access was encountered"),
        traceback("RuntimeError: CUDA error: an illegal memory access was encountered", "save"),
        "unknown",
        "here at save",
    ),
    (
        traceback("RuntimeError: cannot load:\n\tMissing key: bias"),
        traceback("RuntimeError: cannot load:\n\tWrong size: weight"),
        "unknown",
        "the rest of the message differs",
    ),
    (
        f"{traceback(KEY)}\n{traceback(OOM.format('2 GiB'))}",
        traceback(KEY),
        "unknown",
        "there the job failed of something else",
    ),
]


@pytest.mark.parametrize(
    ("base", "head", "verdict", "words"), SAYS_HOW, ids=[s[3] for s in SAYS_HOW]
)
def test_a_failure_that_differs_is_not_excused_and_says_how(tmp_path, base, head, verdict, words):
    [failure] = against(tmp_path, step(base), step(head))["failures"]
    assert (failure["verdict"], failure["on_base"]) == (
        verdict,
        False if verdict == "new" else None,
    )
    assert words in failure["difference"]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (one_test(miss(769_231)), one_test(miss(8))),
        (one_test(miss(8)), one_test(miss(70))),
        (one_test("assert 0.849 > 0.85"), one_test("assert 0.80 > 0.85")),
        (traceback(KEY), KEY),
        (traceback(KEY, source="f(x, 'a')"), traceback(KEY, source='f(x,"a")')),
        (unittest_run(KEY), unittest_run(before=LOGGED) + unittest_run(KEY)),
        (
            unittest_run(KEY),
            unittest_run(SLOW, test="test_other")
            + unittest_run(before="\n[CI Retry] Attempt 2/2 for test_b.py")
            + unittest_run(KEY),
        ),
        (KEY, traceback(KEY)),
        (traceback(KEY, rank=3), f"{traceback(KEY, rank=0)}\n{traceback(KEY, rank=1)}"),
        (f"{KEY}\n{VALUE}", f"{VALUE}\n{KEY}"),
        (
            traceback(KEY),
            f"{traceback(KEY)}\n{traceback('BrokenPipeError: [Errno 32] Broken pipe')}",
        ),
        (traceback(KEY), f"{traceback(KEY)}\n{traceback('RuntimeError: the server has died')}"),
        (f"{UNUSED.format('a.py', 1)}\n{UNUSED.format('a.py', 9)}", UNUSED.format("./a.py", 4)),
        (f"{REWROTE}\n{DIFF.format('a.py')}", f"{REWROTE}\n{DIFF.format('a.py')}"),
        (mocha("reads lists", "reads maps"), mocha("reads maps")),
    ],
)
def test_a_failure_that_is_no_worse_is_excused(tmp_path, base, head):
    assert outcome(tmp_path, step(base), step(head)) == "excused"


@pytest.mark.parametrize(
    ("base", "added"),
    [
        (traceback(KEY, rank=1), traceback(VALUE, rank=0)),
        (traceback(KEY), traceback(VALUE)),
        (unittest_run(KEY), unittest_run(SLOW, test="test_other") + unittest_run()),
        (one_test(KEY), traceback(VALUE)),
        (one_test(KEY), "./ci.sh: line 4: 71 Segmentation fault (core dumped) python export.py"),
        (f"{hook('ruff')}\n{UNUSED.format('a.py', 1)}", f"{hook('licence')}\nb.py has no header"),
        (f"{REWROTE}\n{DIFF.format('a.py')}", DIFF.format("b.py")),
        ("a.c:(.text+0x5): undefined reference to `f'", "undefined reference to `g'"),
        ("a.c:3:1: error: 'f' was not declared", "b.c:3:1: error: 'g' was not declared"),
        (UNUSED.format("io/utils.py", 1), UNUSED.format("train/utils.py", 1)),
    ],
)
def test_a_second_failure_is_listed_and_is_new(tmp_path, base, added):
    found = against(tmp_path, step(base), step(base, added))["failures"]
    assert [failure["verdict"] for failure in found] == ["trunk"] * (len(found) - 1) + ["new"]
    assert len(found) > 1


@pytest.mark.parametrize(
    "log",
    [
        "phase: decode\nExit code: 2",
        "UserWarning: no GPU was found",
        REWROTE,
        f"{UNUSED.format('a.py', 1)}\nFound 5 errors.",
        one_test(KEY).replace("1 failed", "3 failed"),
        one_test(KEY).replace("9 passed", "9 passed, 1 error"),
    ],
)
def test_what_a_log_does_not_tell_is_never_excused(tmp_path, log):
    answer = against(tmp_path, step(log), step(log))
    last = answer["failures"][-1]
    assert (answer["excused"], last["comparable"], last["verdict"]) == (False, False, "unknown")


def test_an_error_that_may_be_harmless_leaves_the_job_unknown_but_is_no_failure(tmp_path):
    noise = f'Traceback (most recent call last):\n  File "a.py", line 1, in probe\n{VALUE}'
    answer = against(tmp_path, step(one_test(KEY)), step(noise, one_test(KEY)))
    [failure], [error] = answer["failures"], answer["other_errors"]
    assert (failure["verdict"], error["text"], error["verdict"]) == ("trunk", VALUE, "unknown")
    assert not answer["excused"]
    assert outcome(tmp_path, step(noise, one_test(KEY)), step(noise, one_test(KEY))) == "excused"


@pytest.mark.parametrize(
    "added",
    [
        traceback(VALUE) + unittest_run(),
        "✗ FAILED: test_b.py returned exit code -9" + unittest_run(),
        "test_nn 1/1 failed!",
        "+ python serve.py\n" + traceback("TimeoutError: Server failed to start in time."),
    ],
)
def test_a_file_or_a_command_that_dies_without_a_report_is_not_excused(tmp_path, added):
    base = unittest_run(KEY)
    assert outcome(tmp_path, step(base), step(base, added)) != "excused"


@pytest.mark.parametrize("error", ["assert 5e-324 > 0", "assert 1e999 < 1", "assert nan < inf"])
def test_an_odd_number_is_the_same_as_itself(tmp_path, error):
    assert outcome(tmp_path, one_test(error), one_test(error)) == "excused"


def test_a_base_that_passed_has_no_failure_and_a_head_that_passed_needs_no_excuse(tmp_path):
    assert outcome(tmp_path, "3 passed in 1s\n", one_test(KEY)) == "new"
    passed, base = saved(tmp_path, "3 passed in 1s\n"), saved(tmp_path, KEY, "base.log")
    assert triage(passed, "--against", base)["excused"] is False


def test_the_logs_of_several_jobs_are_not_compared_as_one(tmp_path):
    for job in ("cpu", "gpu"):
        saved(tmp_path, KEY, f"run/{job}.log")
    result = run("triage", "--against", tmp_path / "run/cpu.log", tmp_path / "run")
    assert (result.exit_code, "holds the logs of 2 jobs" in result.stderr) == (2, True)


def test_an_error_is_seen_among_thousands_of_others(tmp_path):
    alike = [f"[rank{rank}]: {KEY}" for rank in range(1500)]
    assert outcome(tmp_path, step(*alike, *alike), step(*alike, *alike)) == "excused"
    assert outcome(tmp_path, step(*alike, *alike), step(*alike, VALUE, *alike)) == "unknown"


def test_more_distinct_errors_than_are_kept_are_never_excused(tmp_path):
    chance = random.Random(3)
    log = step(*(f"KeyError: '{''.join(chance.choices('ghijklmnop', k=7))}'" for _ in range(4000)))
    assert outcome(tmp_path, log, log) == "unknown"


def test_failures_of_very_different_size_are_shown_apart(tmp_path):
    log = saved(tmp_path, pytest_log(test_a=miss(2), test_b=miss(10**5), test_c=miss(3)))
    assert "2 causes" in run("triage", log).stdout
    assert run("triage", "--format", "markdown", log).stdout.count("times the limit") == 2


def test_failed_finds_a_line_where_no_rule_does_and_says_what_it_stopped(tmp_path):
    assert failures(tmp_path, "loading\nthe manifest is missing a name\ndone\n") == []
    [failure] = failures(tmp_path, "loading\nthe manifest is missing a name\ndone\n", "--failed")
    assert (failure["line"], failure["comparable"], failure["stopped_tests"]) == (2, True, False)
    [failure] = failures(tmp_path, "a.c:3:1: error: 'f' was not declared\n", "--failed")
    assert failure["stopped_tests"]


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_a_person_is_told_the_verdicts_too(tmp_path, output):
    base = saved(tmp_path, pytest_log(test_a=KEY, test_b=miss(8)), "base.log")
    head = saved(tmp_path, pytest_log(test_a=KEY, test_b=miss(900)))
    said = run("triage", "--format", output, "--against", base, head).stdout
    assert "Against the base: not excused\n  trunk   line 8: tests/test_train.py::test_a" in said
    assert "fails on the base too, but by 8 times the limit; here by 900" in said


@pytest.mark.parametrize(("base", "head"), [("missing.log", "job.log"), ("-", "-")])
def test_a_base_that_cannot_be_read_is_refused(tmp_path, monkeypatch, base, head):
    monkeypatch.chdir(saved(tmp_path, KEY).parent)
    result = run("triage", "--against", base, head, stdin=KEY)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)


class Run:
    """One run of a job. Two runs differ in all that is incidental."""

    def __init__(self, seed):
        self.chance = random.Random(seed)

    def blocks(self):
        """Whole failures, as different tools print them."""
        n, word = self.chance.randrange, self.word
        keys = ", ".join(map(repr, self.chance.sample(["up.bias", "gate", "norm.gain"], 3)))
        bar = self.chance.choice(["", f"{n(99)}%|██▌ | {n(8)}/8 [00:{n(10, 59)}<00:30, 5.00s/it]"])
        prose = " ".join(self.chance.choices(["the", "of", "north", "city"], k=n(3, 9)))
        seed, line = 2 * n(10**7, 10**8) + 5, n(1, 900)
        return [
            pytest_log(**{f"test_shuffle[{seed}]": "assert False"}),
            pytest_log(test_capital=f"AssertionError: assert 'Oslo' in '{prose}'"),
            pytest_log(test_mean=miss(self.chance.uniform(20, 150))),
            traceback(f"ValueError: weights are missing: {{{keys}}}", "load"),
            traceback(f"OSError: nothing in /tmp/shards_{word(8).lower()}", "save"),
            traceback(f"LookupError: request {word(5)}{n(10)}{word(6)} is lost", "ask", rank=n(8)),
            traceback(f"TypeError: bad <Mock at 0x{n(2**47):x}> on host gpu-{n(99)}", "mock"),
            traceback(OOM.format(f"{n(200, 900)}.00 MiB"), "mask"),
            f"{bar}Memory access fault by GPU node-{n(8)} on address 0x{n(2**47):x}.",
            f"csrc/sum.cu:{line}:5: error: 'half2' does not name a type",
            UNUSED.format("pkg/io/utils.py", line),
            f"ld: sum.c:(.text+0x{n(999):x}): undefined reference to `tile_sum'",
            "❌ wide: FAILED (wrong answers)",
            f"./ci.sh: line {line}: {n(10**5)} Segmentation fault (core dumped) python export.py",
        ]

    def word(self, length):
        return "".join(self.chance.choices(string.ascii_letters, k=length))

    def log(self, order):
        blocks, n = self.blocks(), self.chance.randrange
        lines = [line for at in order for line in ["next script", *blocks[at].split("\n")]]
        stamped = step(*lines).split("\n")[:-1]
        return "".join(f"2026-0{n(1, 9)}-1{n(9)}T10:00:00.{n(10**7)}Z {line}\n" for line in stamped)


KINDS = range(len(Run(0).blocks()))


@pytest.mark.parametrize("seed", range(3))
def test_adding_a_failure_anywhere_never_leaves_the_job_excused(tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(100):
        added, *order = chance.sample(KINDS, chance.randint(2, 5))
        at = chance.randint(0, len(order))
        base, head = Run(chance.random()), Run(chance.random())
        logs = base.log(order), head.log([*order[:at], added, *order[at:]])
        assert outcome(tmp_path, *logs) != "excused", logs


@pytest.mark.parametrize("seed", range(3))
def test_incidental_text_never_changes_a_verdict(tmp_path, seed):
    chance = random.Random(seed)

    def verdicts(on_base, here):
        logs = Run(chance.random()).log(on_base), Run(chance.random()).log(here)
        answer = against(tmp_path, *logs)
        return answer["excused"], [failure["verdict"] for failure in answer["failures"]]

    for _ in range(40):
        on_base, here = (chance.sample(KINDS, chance.randint(1, 4)) for _ in range(2))
        assert verdicts(on_base, here) == verdicts(on_base, here), (on_base, here)
        assert verdicts(here, here)[0], here
