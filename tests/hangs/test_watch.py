"""`drci watch` around commands that need no ranks."""

import json
import os
import pty
import signal
import subprocess
import sys

import psutil
import pytest

from tests.diagnosis.triage import triage
from tests.hangs.stories import WATCH, variables, watched
from tests.harness import wait_for
from tests.matrix.cells import says

SELF_PORTRAIT = """
import json, sys, threading, _thread
print(json.dumps([sorted(sys.modules), sys.path, threading.active_count(), _thread._count()]))
"""


def watch(*argv, stdin=b"", **more):
    return subprocess.run([*WATCH, *argv], env=variables(**more), input=stdin, capture_output=True)


def test_input_output_and_status_are_the_commands():
    done = watch(
        "--", "sh", "-c", "cat; printf 'no newline' >&2; exit 7", stdin=b"\xff\r\n" * 10**5
    )
    assert (done.returncode, done.stdout, done.stderr) == (7, b"\xff\r\n" * 10**5, b"no newline")
    assert watch("--", "sh", "-c", "kill -SEGV $$").returncode == 139


def test_output_that_a_full_disk_loses_is_owned_up_to_once_and_the_status_stays():
    script = "echo one; sleep 0.2; seq 100000; echo done >&2; exit 7"
    to_full_disk = ["sh", "-c", '"$@" >/dev/full', "sh", *WATCH, "sh", "-c", script]
    done = subprocess.run(to_full_disk, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 7
    assert done.stderr.splitlines() == [
        "drci: cannot write the command's output: No space left on device",
        "done",
    ]


def test_a_reader_that_has_had_enough_ends_the_command_in_silence():
    into_head = ["sh", "-c", '"$@" | head -n 1', "sh", *WATCH, "yes"]
    done = subprocess.run(into_head, stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.stdout, done.stderr) == (b"y\n", b"")


def test_the_command_may_start_a_session_of_its_own():
    assert watch("setsid", "sh", "-c", "sleep 0.3; exit 7").returncode == 7


def test_it_runs_what_a_shell_would_run(tmp_path):
    (script := tmp_path / "no-first-line").write_text("exit 7")
    script.chmod(0o755)
    assert watch(str(script)).returncode == 7
    closed = ["sh", "-c", '"$@" >&- 2>&-', "sh", *WATCH, str(script)]
    assert subprocess.run(closed, stdin=subprocess.DEVNULL).returncode == 7


def test_the_thread_that_another_waits_for_is_the_one_shown(tmp_path):
    (tmp_path / "pool.py").write_text(
        "import threading, time\ndef load():\n    time.sleep(600)\n"
        "thread = threading.Thread(target=load)\nthread.start()\nthread.join()\n"
    )
    assert watched(tmp_path, "python pool.py", "--silence", "4s").wait() == 124
    assert "A process is at pool.py:3 in load." in (tmp_path / "job.log").read_text()


def test_python_is_as_it_would_be_without_it():
    argv = [sys.executable, "-c", SELF_PORTRAIT]
    plain = subprocess.run(argv, env=variables(), capture_output=True)
    (modules, *rest), (usual, *usual_rest) = map(json.loads, (watch(*argv).stdout, plain.stdout))
    assert rest == usual_rest
    assert set(modules) - set(usual) <= {"faulthandler", "atexit"}


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.answer = 42")
    code = "import sys; print(sys.answer, sys.modules['sitecustomize'].__file__)"
    done = watch(sys.executable, "-c", code, PYTHONPATH=str(tmp_path))
    assert (done.stdout, done.stderr) == (f"42 {tmp_path}/sitecustomize.py\n".encode(), b"")


def test_a_command_on_a_terminal_still_has_one():
    ours, theirs = pty.openpty()
    done = subprocess.run([*WATCH, "sh", "-c", "[ -t 1 ] && echo colours"], stdout=theirs)
    assert (done.returncode, os.read(ours, 100)) == (0, b"colours\r\n")


def test_a_server_that_is_left_in_the_background_can_go_on_writing(tmp_path):
    command = "(until [ -e go ]; do sleep 0.1; done; echo later) &"
    assert watched(tmp_path, command).wait() == 0
    (tmp_path / "go").touch()
    wait_for(lambda: says(tmp_path / "job.log", "later"))


@pytest.mark.parametrize(
    ("argv", "status", "message"),
    [
        (["--", "no-such-program"], 127, "drci: cannot run no-such-program: No such file"),
        (["--", "/"], 126, "drci: cannot run /: Permission denied"),
        (["--silence", "20", "--", "true"], 2, 'expected a duration such as "90s"'),
        (["--timeout", "0s", "--", "true"], 2, "must be longer than 0s"),
        ([], 2, "Missing argument"),
    ],
)
def test_bad_input_is_named(argv, status, message):
    done = watch(*argv)
    assert done.returncode == status and message in done.stderr.decode()


def test_one_process_that_stands_still_is_a_timeout_with_its_line(tmp_path):
    (tmp_path / "fetch.py").write_text(
        "import time\ndef download():\n    print('waiting', end='', flush=True)\n"
        "    time.sleep(600)\ndownload()\n"
    )
    assert watched(tmp_path, "python fetch.py", "--silence", "4s").wait() == 124
    [failure] = triage(tmp_path / "job.log")["failures"]
    assert (failure["category"], failure["text"]) == ("timeout", "drci: no output for 4 s")
    assert failure["explanation"].endswith("A process is at fetch.py:4 in download.")
    assert failure["frames"][0] == {"path": "fetch.py", "line": 4, "function": "download"}


def test_it_says_so_when_it_saw_no_python():
    done = watch("--timeout", "0.2s", "--", "sleep", "600")
    assert done.returncode == 124 and b"no Python process could be asked" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_reaches_the_command(number, tmp_path):
    command = "trap 'exit 9' TERM USR1; echo ready; while :; do sleep 0.1; done"
    with watched(tmp_path, command) as process:
        wait_for(lambda: says(tmp_path / "job.log", "ready"))
        process.send_signal(number)
    assert process.returncode == 9


def test_the_command_does_not_outlive_a_kill(tmp_path):
    with watched(tmp_path, "echo $$ ready; exec sleep 600", TMPDIR=str(tmp_path)) as process:
        wait_for(lambda: says(tmp_path / "job.log", "ready"))
        command = psutil.Process(int((tmp_path / "job.log").read_text().split()[0]))
        wait_for(lambda: len(psutil.Process(process.pid).children()) == 3)
        process.kill()
    wait_for(lambda: not command.is_running() or command.status() == psutil.STATUS_ZOMBIE)


def test_what_the_command_puts_in_the_mailbox_cannot_make_us_read_or_write_elsewhere(tmp_path):
    secret = 'Thread 0x1 (most recent call first):\n  File "secret.py", line 1 in key\n'
    (tmp_path / "secret").write_text(secret)
    command = (
        'here=$PWD; cd "${PYTHONPATH%%/hook*}"; '
        "ln -sf $here/secret ask; ln -s $here/secret 1-1-1-a.stack; mkfifo 2-1-1-a.stack; "
        "touch 3-1-1-a.stack x.stack; echo '[[[' >3-1-1-a.who; sleep 600"
    )
    assert watched(tmp_path, command, "--timeout", "2s").wait() == 124
    assert (tmp_path / "job.log").read_text().splitlines() == ["drci: timed out after 2 s"]
    assert (tmp_path / "secret").read_text() == secret
