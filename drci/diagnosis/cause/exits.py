"""Exit codes and signals, by name."""

import re
from typing import NamedTuple

from drci.diagnosis.scan.hits import Hit
from drci.model import Text

# Linux's numbers, whatever system reads the log.
SIGNALS = {
    2: ("SIGINT", Text("an interruption", "被中断")),
    4: ("SIGILL", Text("an instruction that this CPU lacks", "CPU 不支持的指令")),
    6: ("SIGABRT", Text("a deliberate abort, so read the lines above", "主动中止，请看上文")),
    7: ("SIGBUS", Text("often a full /dev/shm", "常见原因是 /dev/shm 已满")),
    8: ("SIGFPE", Text("an integer division by zero in native code", "原生代码中整数除以零")),
    9: ("SIGKILL", Text("the host's OOM killer, or a launcher", "来自主机 OOM killer 或启动器")),
    11: ("SIGSEGV", Text("a crash in native code", "原生代码崩溃")),
    15: ("SIGTERM", Text("a clean-up, a cancellation or a time limit", "清理、取消或超时")),
}
SIGNALS_IN_WORDS = {
    "Segmentation fault": 11,
    "Aborted": 6,
    "SIGIOT": 6,
    "Bus error": 7,
    "Killed": 9,
    "Illegal instruction": 4,
    "Floating point exception": 8,
    **{name: number for number, (name, _) in SIGNALS.items()},
}
SIGKILL, SIGTERM = 9, 15


class Exit(NamedTuple):
    code: int
    """Python's way: death by signal N is -N."""
    rank: int | None = None

    @property
    def cleaned_up(self) -> bool:
        return self.code == -SIGTERM

    def headline(self, rank: int | None) -> Text:
        who = Text("A process", "进程") if rank is None else Text(f"Rank {rank}", f"rank {rank} ")
        if -self.code in SIGNALS:
            name = SIGNALS[-self.code][0]
            return Text(f"{who.en} died of {name}", f"{who.zh}因 {name} 终止")
        return Text(f"{who.en} exited with code {self.code}", f"{who.zh}以退出码 {self.code} 结束")

    def meaning(self) -> Text:
        if -self.code not in SIGNALS:
            return Text()
        name, meaning = SIGNALS[-self.code]
        return Text(f"{name} means {meaning.en}.", f"{name}：{meaning.zh}。")


def abnormal_exit(hit: Hit) -> Exit | None:
    """The exit that a line reports. Of several, the one that the others followed from."""
    groups = hit.groups
    if "exits" in groups:
        pairs = re.findall(r"rank (\d{1,6}): (-?\d{1,10})", groups["exits"])
        return _worst([Exit(_code(code), int(rank)) for rank, code in pairs])
    if "first_code" in groups:
        other = Exit(_code(groups["code"]), int(groups["rank"]))
        return _worst([Exit(_code(groups["first_code"]), 0), other])
    if "code" in groups:
        return Exit(_code(groups["code"]))
    if signal := groups.get("signal"):
        number = int(signal) if signal.isdecimal() else SIGNALS_IN_WORDS.get(signal)
        return Exit(-number) if number else None
    return None


def _code(text: str) -> int:
    """A shell reports signal N as 128+N, and `exit(-N)` becomes 256-N."""
    code = int(text)
    return next((-n for n in (code - 128, 256 - code) if n in SIGNALS), code)


def _worst(exits: list[Exit]) -> Exit | None:
    """A crash, then an unusual code, then an abort or an exception, then the clean-up."""
    order = {0: 0, -SIGTERM: 1, -SIGKILL: 2, 1: 3, -6: 4}
    return max(exits, key=lambda e: order.get(e.code, 5 + (e.code < 0)), default=None)
