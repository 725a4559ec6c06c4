"""Short logs for comparing a head with a base, and `drci triage --against` on them."""

from tests.diagnosis.triage import saved, triage

EXIT = "##[error]Process completed with exit code 1."


def traceback(
    error, function="step", source="out = model(batch)", file="engine/loop.py", rank=None
):
    """Of a script that died of it."""
    lines = [
        "Traceback (most recent call last):",
        '  File "/home/runner/work/engine/engine/train.py", line 90, in <module>',
        "    main()",
        f'  File "/home/runner/work/engine/engine/{file}", line 41, in {function}',
        f"    {source}",
        error,
    ]
    return "\n".join(line if rank is None else f"[rank{rank}]: {line}" for line in lines)


def miss(times):
    """An assertion of torch's that misses its limit so many times over."""
    return (
        "AssertionError: Tensor-likes are not close!\nE       \n"
        "E       Mismatched elements: 8 / 8 (100.0%)\n"
        f"E       Greatest absolute difference: {times * 1e-5} at index (0,) (up to 1e-05 allowed)"
    )


def step(*output):
    return "\n".join(["##[group]Run ./ci.sh", "./ci.sh", "##[endgroup]", *output, EXIT, ""])


def against(folder, base, head, *options):
    base_log = saved(folder, base, "base.log")
    return triage(saved(folder, head, "head.log"), "--failed", "--against", base_log, *options)


def outcome(folder, base, head):
    """`excused`, or else the worst verdict."""
    answer = against(folder, base, head)
    verdicts = {each.get("verdict") for each in answer["failures"]}
    return "excused" if answer["excused"] else "new" if "new" in verdicts else "unknown"
