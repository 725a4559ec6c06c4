"""The text of a job's log, which differs from host to host and from run to run."""

from itertools import groupby

from benchmarks.simulation.project import Error
from benchmarks.simulation.recording import (
    ABSOLUTE,
    FILE,
    INDEX,
    NAME,
    RELATIVE,
    ROOT,
    recording,
)

WIDTH = 80
INSTALLED = "Successfully installed numpy-2.3.1 torch-2.8.0 trainer-0.4.0"
LINT_PASSED = "Successfully installed ruff-0.12.4\nAll checks passed!"
PIP_FAILED = "ERROR: Could not install packages due to an OSError: "
RESET = (
    "ProtocolError('Connection aborted.', ConnectionResetError(104, 'Connection reset by peer'))"
)
GATE_MARKS = {"success": ("✓", "🟢"), "failure": ("❌", "🔴")}


def stopped_before_pytest(error, random):
    if error is Error.GPU_LOST:
        return (
            f"Unable to determine the device handle for GPU 0000:{random.randrange(256):02X}:00.0: "
            "GPU is lost.  Reboot the system to recover this GPU"
        )
    if error is Error.DISK_FULL:
        return f"Collecting torch\n{PIP_FAILED}[Errno 28] No space left on device"
    url = f"/packages/{random.getrandbits(8):02x}/{random.getrandbits(64):016x}/numpy-2.3.1.whl"
    retries = [
        f"  WARNING: Retrying (Retry(total={left}, connect=None, read=None, redirect=None, "
        f"status=None)) after connection broken by '{RESET}': {url}"
        for left in reversed(range(5))
    ]
    pool = "HTTPSConnectionPool(host='files.pythonhosted.org', port=443)"
    verdict = f"{PIP_FAILED}{pool}: Max retries exceeded with url: {url} (Caused by {RESET})"
    return "\n".join(["Collecting numpy", *retries, verdict])


def gate(results):
    """As re-actors/alls-green prints the result of each job that it needs."""
    lines = ["# ❌ Some of the required to succeed jobs failed 😢😢😢"]
    if set(results.values()) == {"success"}:
        lines = ["# ✓ All of the required dependency jobs succeeded 🎉🎉🎉"]
    for key, result in results.items():
        mark, light = GATE_MARKS.get(result, ("❌", "⬜"))
        lines.append(f"{mark} {key} → {light} {result} [required to succeed]")
    return "\n".join(lines)


def pytest_session(cases, errors, host, random):
    """`errors` says how some of the `cases` fail."""
    root = f"/srv/runner-{host}/_work/trainer/trainer"
    lines = [INSTALLED, _rule("test session starts"), recording().platform, f"rootdir: {root}"]
    if unimportable := [case for case, error in errors.items() if error is Error.IMPORT]:
        lines += _interrupted(cases, unimportable[0], random)
    else:
        lines += [f"collected {len(cases)} items", "", *_progress(cases, errors), ""]
        lines += _outcome(cases, errors, random)
    return "\n".join(lines).replace(ROOT, root)


def _rule(title, character="="):
    return f" {title} ".center(WIDTH, character)


def _filled(text, case, noise):
    for placeholder, value in {FILE: case.file, NAME: case.name, **noise}.items():
        text = text.replace(placeholder, value)
    return text


def _interrupted(cases, case, random):
    report = recording().reports[Error.IMPORT]
    return [
        f"collected {sum(each.file != case.file for each in cases)} items / 1 error",
        "",
        _rule("ERRORS"),
        _rule(f"ERROR collecting {case.file}", "_"),
        _filled(report.details, case, {}),
        _rule("short test summary info"),
        _filled(report.summary, case, {}),
        _rule("Interrupted: 1 error during collection", "!"),
        _rule(f"1 error in {random.uniform(2, 6):.2f}s"),
    ]


def _progress(cases, errors):
    done = 0
    for file, in_file in groupby(cases, lambda case: case.file):
        marks = "".join("F" if case in errors else "." for case in in_file)
        done += len(marks)
        yield f"{file} {marks}".ljust(WIDTH - 7) + f"[{done * 100 // len(cases):3}%]"


def _outcome(cases, errors, random):
    seconds = random.uniform(400, 540)
    took = f"in {seconds:.2f}s (0:{int(seconds) // 60:02}:{int(seconds) % 60:02})"
    if not errors:
        return [_rule(f"{len(cases)} passed {took}")]
    details, summaries = [], []
    for case in filter(errors.__contains__, cases):
        report = recording().reports[errors[case]]
        noise = {
            size: str(float(size) * random.uniform(0.8, 1.25)) for size in (ABSOLUTE, RELATIVE)
        }
        noise[INDEX] = str((random.randrange(64), random.randrange(64)))
        details += [_rule(case.name, "_"), _filled(report.details, case, noise)]
        summaries.append(_filled(report.summary, case, noise))
    total = _rule(f"{len(errors)} failed, {len(cases) - len(errors)} passed {took}")
    return [_rule("FAILURES"), *details, _rule("short test summary info"), *summaries, total]
