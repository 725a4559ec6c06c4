"""The log on a job's page."""

import html
import re
from random import Random

import pytest
import requests

from drci.report.pages import log_view
from drci.report.pages.log_view import LogView, StoredLog
from tests.pages.stories import (
    ASSERTION,
    FLAKE,
    OOM,
    failing_pull,
    link,
    one_rank_runs_out_of_memory,
    text_of,
)


@pytest.fixture
def drci(start_drci):
    return start_drci(public=True)


def follow(drci, answer, label):
    address = re.search(rf'<a href="([^"]+)">[↑↓ ]*{label}</a>', answer.text)[1]
    return requests.get(drci.url + html.unescape(address))


def lines_of(answer, role=r"\w*"):
    found = re.findall(rf'class="line {role}" id="L(\d+)".*?<samp>(.*?)</samp>', answer.text)
    return {int(number): html.unescape(text) for number, text in found}


def test_a_long_log_opens_at_the_cause_and_can_be_read_in_whole(drci, repo):
    token = "ghp_" + "a1B2" * 9
    log = f"using {token}\n{one_rank_runs_out_of_memory(steps=4000)}\n" + "cleaning up\n" * 500
    pr, _ = failing_pull(drci, repo, log)
    page = requests.get(link(pr, "diagnosis"))
    ((number, cause),) = lines_of(page, "cause").items()
    assert cause == OOM and len(lines_of(page)) == 300
    assert max(lines_of(follow(drci, page, "Earlier lines"))) == min(lines_of(page)) - 1
    later = follow(drci, page, "Later lines")
    assert min(lines_of(later)) == max(lines_of(page)) + 1
    assert lines_of(follow(drci, later, "back to the cause")) == lines_of(page)

    whole = follow(drci, page, "full log")
    assert whole.headers["content-type"] == "text/plain; charset=utf-8"
    assert whole.headers["x-content-type-options"] == "nosniff"
    assert whole.text.split("\n")[number - 1].endswith(OOM)
    assert whole.text.count("cleaning up") == 500
    start = follow(drci, page, "start").text
    assert "using " in start and token not in start + whole.text


def test_each_failure_of_a_job_has_its_own_history(drci, repo):
    _, run = failing_pull(drci, repo, FLAKE)
    run.rerun("failed")
    run.finish("unit")
    drci.wait(days=3, hours=1)
    pr, _ = failing_pull(drci, repo, ASSERTION.splitlines()[0] + "\n" + FLAKE)

    first = requests.get(link(pr, "diagnosis"))
    assert "test_step" in "".join(lines_of(first, "cause").values())
    assert "Seen only in this job" in text_of(first, "history")
    second = follow(drci, first, "An assertion failed <code>test_prefetch_order</code>")
    assert "test_prefetch_order" in "".join(lines_of(second, "cause").values())
    assert "Seen in 2 jobs, first 3 days ago" in text_of(second, "history")
    assert "#1 CI / unit · passed on the same code" in text_of(second, "history")


def test_ranks_that_time_out_waiting_for_the_culprit_are_dimmed(drci, repo):
    timeout = (
        "[rank{0}]:[E1225 10:00:00.000 ProcessGroupNCCL.cpp:616] [Rank {0}] Watchdog caught "
        "collective operation timeout: WorkNCCL(SeqNum=9, OpType={1}, NumelIn=8, NumelOut=8, "
        "Timeout(ms)=600000) ran for 600010 milliseconds before timing out."
    )
    calls = enumerate(["ALLREDUCE", "ALLREDUCE", "BROADCAST", "ALLREDUCE"])
    pr, _ = failing_pull(drci, repo, "\n".join(timeout.format(*call) for call in calls))
    page = requests.get(link(pr, "diagnosis"))
    dimmed = " ".join(lines_of(page, "victim").values())
    assert "Rank 2 is at fault" in text_of(page)
    assert "[Rank 1]" in dimmed and "[Rank 3]" in dimmed and "[Rank 2]" not in dimmed


def test_every_victim_of_a_large_job_is_dimmed_with_its_stack(drci, repo):
    complaint = (
        "[rank{0}]: RuntimeError: [../gloo/transport/tcp/pair.cc:534] "
        "Connection closed by peer [10.0.0.{0}]:4211\n[rank{0}]: frame #0: recv"
    )
    log = "\n".join([f"[rank0]: {OOM}", *map(complaint.format, range(1, 200)), "[rank0]: the end"])
    pr, _ = failing_pull(drci, repo, log)
    first = requests.get(link(pr, "diagnosis"))
    pages = first, follow(drci, first, "Later lines")
    dimmed = [text for page in pages for text in lines_of(page, "victim").values()]
    assert sum("closed by peer" in text for text in dimmed) == 199
    assert dimmed.count("frame #0: recv") == 199 and "the end" not in dimmed


def test_a_job_without_a_log_still_shows_its_diagnosis(drci, repo):
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    pr.start_run("CI", ["unit"]).lose_runner("unit")
    drci.settle()
    page = text_of(requests.get(link(pr, "diagnosis")))
    assert "lost communication" in page and "no copy of this log" in page
    assert requests.get(link(pr, "diagnosis").partition("?")[0] + "/log").status_code == 404


@pytest.mark.parametrize("seed", range(5))
def test_paging_either_way_shows_each_line_of_a_rank_once(seed, monkeypatch):
    monkeypatch.setattr(log_view, "LINES_SEARCHED_FOR_A_RANK", 450)
    random = Random(seed)
    ranks = random.choices([None, 0, 1], [5, 20, 1], k=random.randint(1, 2500))
    lines = [b"\n" if rank is None else b"[rank%d]: text\n" % rank for rank in ranks]
    starts = sorted({0, *random.choices(range(len(lines)), k=6)})
    ends = [*starts[1:], None]
    chunks = {a + 1: b"".join(lines[a:b]) for a, b in zip(starts, ends, strict=True)}

    for rank in (None, 0, 1, 2):
        view = LogView(StoredLog(list(chunks), chunks.get), None, rank)
        forwards, backwards, later, earlier = [], [], 1, len(lines)
        while later:
            window = view.starting_at(later)
            forwards, later = [*forwards, *window.lines], window.later
        while earlier:
            window = view.up_to(earlier)
            backwards, earlier = [*window.lines, *backwards], window.earlier
        expected = [number for number, each in enumerate(ranks, 1) if rank in (None, each)]
        assert [line.number for line in forwards] == expected
        assert backwards == forwards


def test_the_page_says_why_the_line_won_and_leads_to_what_was_set_aside(drci, repo):
    notice = "curl: (6) Could not resolve host: <b>stats</b>"
    pr, _ = failing_pull(drci, repo, notice + "\nloading" * 400 + "\nKeyError: 'lr'")
    page = requests.get(link(pr, "diagnosis"))
    assert "its kind says the most about a cause" in page.text and "<b>stats" not in page.text
    assert "The program outlived it" in page.text
    assert notice in lines_of(follow(drci, page, r"line \d+:")).values()


def test_a_nodes_label_is_not_offered_as_a_rank(drci, repo):
    lines = ["drci: running on 16 GPUs across 2 nodes", "0: loading", "1: loading"]
    pr, _ = failing_pull(drci, repo, "\n".join([*lines, f"[rank9]: {OOM}"]))
    page = requests.get(link(pr, "diagnosis"))
    assert set(re.findall(r"rank=(\d+)", page.text)) == {"9"}


def test_a_line_that_is_cut_says_so(drci, repo):
    redrawn = "x" * 3000 + "\rdone"
    pr, _ = failing_pull(drci, repo, f"{'y' * 3000} tail\n{redrawn}\n{ASSERTION}")
    page = requests.get(link(pr, "diagnosis"))
    (cut,) = (text for text in lines_of(page).values() if "the rest is in the full log" in text)
    assert cut.startswith("yyy") and "tail" not in cut
    assert "y tail" in follow(drci, page, r"\[cut.*?").text
