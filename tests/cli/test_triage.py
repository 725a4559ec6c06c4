"""`drci triage`: its formats, its inputs, and what it does with bad ones."""

import gzip
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.diagnosis.triage import failures, run, saved

OOM = "step 1\n[rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB\n"
MEGABYTE = 1024**2


def zip_of(size):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("job.log", b"a" * size)
    return buffer.getvalue()


def tar_of(log):
    buffer, entry = io.BytesIO(), tarfile.TarInfo("job.log")
    entry.size = len(log)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(log))
    return buffer.getvalue()


BAD = {
    "is a tar archive": lambda: tar_of(OOM.encode() * 100),
    "or zip its files": lambda: gzip.compress(tar_of(OOM.encode())),
    "is empty": lambda: b" \n",
    "is binary": lambda: b"\x00" + random.Random(0).randbytes(5000),
    "unknown encoding": lambda: f"开始\n{OOM}".encode("utf-16-le"),
    "damaged archive": lambda: gzip.compress(OOM.encode())[:-12],
    "ends early": lambda: gzip.compress(OOM.encode())[:10],
    "holds no log": lambda: zip_of(0),
    "unpacks to more than": lambda: zip_of(130 * MEGABYTE),
    "times its size": lambda: gzip.compress(b"a" * MEGABYTE) * 200,
    "not well-formed": lambda: b"<testsuite><testcase>",
    "not JUnit": lambda: b"<?xml version='1.0'?><project/>",
    "nests XML": lambda: b"<testsuite>" * 5000,
    "entities": lambda: b'<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite>&a;</testsuite>',
}


def test_json_has_one_line_for_each_input(tmp_path):
    red, green = saved(tmp_path, OOM), saved(tmp_path, "3 passed in 1s\n", "green.log")
    result = run("triage", "--format", "json", red, green, "-", stdin=gzip.compress(OOM.encode()))
    first, second, third = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 0
    assert second == {"schema": 1, "source": str(green), "flaky_tests": [], "failures": []}
    [failure] = first["failures"]
    assert (failure["category"], failure["line"], failure["rank"]) == ("gpu_oom", 2, 2)
    assert third["failures"] == [failure]


def test_the_private_characters_of_a_progress_bar_are_text(tmp_path):
    bars = "\uee03\uee04\uee04\uee01\uee02\r" * 30
    assert "gpu_oom" in run("triage", saved(tmp_path, f"{bars}\n{OOM}")).output


def test_text_says_what_where_and_what_next(tmp_path):
    text = run("triage", saved(tmp_path, OOM)).output
    assert "Out of GPU memory (gpu_oom, line 2, rank 2)" in text
    assert "Use less memory" in text


def test_the_config_chooses_the_language(tmp_path):
    config = saved(tmp_path, 'languages = ["zh"]', "drci.toml")
    assert "显存不足" in run("triage", "--config", config, saved(tmp_path, OOM)).output


def test_markdown_has_one_entry_for_a_cause_in_three_logs(tmp_path):
    conflict = "CONFLICT (content): Merge conflict in plan.py\n"
    logs = [saved(tmp_path, conflict, f"{n}.log") for n in range(3)]
    markdown = run("triage", "--format", "markdown", *logs).output
    assert markdown.count("Merge or rebase") == 1
    assert "plan.py" in markdown


def test_a_log_cannot_write_to_the_terminal(tmp_path):
    log = saved(tmp_path, "KeyError: \x1b]0;title\x07a\x1bc\x9b2J\u202eb\n")
    assert run("triage", log).output.replace("\n", "").isprintable()


@pytest.mark.parametrize("message", BAD)
def test_a_bad_input_gets_one_line_and_the_next_is_still_read(tmp_path, message):
    bad = saved(tmp_path, BAD[message](), "bad")
    result = run("triage", "--format", "json", bad, saved(tmp_path, OOM))
    refused, read = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 2
    assert (message in refused["error"], refused["failures"]) == (True, [])
    assert result.stderr == f"drci: {refused['error']}\n"
    assert read["failures"][0]["category"] == "gpu_oom"


READABLE = {
    "a gzip padded with zeros": gzip.compress(OOM.encode()) + bytes(512),
    "two gzips joined": gzip.compress(OOM[:20].encode()) + gzip.compress(OOM[20:].encode()),
    "a gzip of UTF-16": gzip.compress(OOM.encode("utf-16")),
    "truncated while it was open": bytes(4096) + OOM.encode(),
    **{name: OOM.encode(name) for name in ("utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("form", READABLE)
def test_a_log_is_read_however_it_was_packed(tmp_path, form):
    [failure] = failures(tmp_path, READABLE[form])
    assert (failure["category"], failure["line"], failure["rank"]) == ("gpu_oom", 2, 2)


@pytest.mark.parametrize("words", [["triage"], ["rules", "gpu-out-of-memory"]])
def test_a_gzip_is_read_from_a_pipe(words):
    command = [sys.executable, "-c", "from drci.cli import main; main()", *words, "-"]
    assert b"CUDA out of" in subprocess.check_output(command, input=gzip.compress(OOM.encode()))


@pytest.mark.parametrize("option", [[], ["job.log", "--baseline"], ["job.log", "--config"]])
def test_a_missing_file_is_named(tmp_path, option):
    result = run("triage", *option, tmp_path / "absent")
    assert result.exit_code == 2
    assert len(result.stderr.splitlines()) == 1
    assert "absent" in result.stderr


@pytest.mark.parametrize(
    "trouble",
    ["pass", "os.fork = lambda: open('')", "os.pread = lambda *_: os._exit(1)"],
    ids=["none", "it cannot start", "it dies"],
)
def test_a_large_log_gets_its_answer_whatever_becomes_of_the_second_process(tmp_path, trouble):
    log = saved(tmp_path, "\x1b[1ma quiet line of training\n" * 300_000 + OOM)
    script = f"import os; {trouble}; from drci.cli import main; main()"
    command = [sys.executable, "-c", script, "triage", "--format", "json", log]
    [failure] = json.loads(subprocess.check_output(command))["failures"]
    assert (failure["category"], failure["line"]) == ("gpu_oom", 300_002)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_100_mb_line_fits_in_little_memory_with_no_cache_folder(tmp_path):
    log = tmp_path / "job.log"
    with log.open("wb") as file:
        file.writelines([b"0.123456, " * 100_000] * 100)
        file.write(b"CUDA out of memory.\nthe end\n")
    script = (
        "import sys; from drci.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, "triage", "--format", "json", log],
        env={**os.environ, "XDG_CACHE_HOME": str(log)},
        capture_output=True,
        check=True,
    )
    log.unlink()
    answer, kilobytes = result.stdout.splitlines()
    assert [(f["category"], f["line"]) for f in json.loads(answer)["failures"]] == [("gpu_oom", 1)]
    assert int(kilobytes) < 100_000
