"""Logs, and what visitors do over plain HTTP."""

import html
import re

import requests

from tests.fake_github import USER_COOKIE
from tests.harness import summary

NO_NETWORK_OF_ITS_OWN = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
ASSERTION = (
    "FAILED tests/test_optim.py::test_step - AssertionError: the loss went up\n"
    "=========== 1 failed, 41 passed in 12.31s ==========="
)
FLAKE = (
    "FAILED tests/test_loader.py::test_prefetch_order - AssertionError: batch 7 came early\n"
    "=========== 1 failed, 17 passed in 48.02s ==========="
)
HARDWARE = "[rank1]: RuntimeError: CUDA error: uncorrectable ECC error encountered"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."


def one_rank_runs_out_of_memory(steps=60):
    """Rank 2 is at fault, and the other three lose their peer."""
    lines = [f"[rank{r}]: step {step} loss 2.{step:03}" for step in range(steps) for r in range(4)]
    lines += [
        "[rank2]: Traceback (most recent call last):",
        '[rank2]:   File "train.py", line 88, in forward',
        f"[rank2]: {OOM}",
    ]
    for rank in (0, 1, 3):
        lines += [
            f"[rank{rank}]: Traceback (most recent call last):",
            f'[rank{rank}]:   File "train.py", line 97, in all_reduce',
            f"[rank{rank}]: RuntimeError: [../gloo/transport/tcp/pair.cc:534] "
            "Connection closed by peer [10.0.0.7]:4211",
        ]
    return "\n".join(lines)


def failing_pull(drci, repo, log=ASSERTION, **options):
    """A pull request whose one job fails, on a base where it passes."""
    repo.ci({"unit": None})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, **{"fork": False} | options)
    run = pr.ci({"unit": log})
    drci.settle()
    return pr, run


def link(pr, label):
    """The address behind a link of the comment."""
    return re.search(rf"\[(?:🔁 )?{label}\]\((\S+?)\)", summary(pr))[1]


def signed_in(drci, user):
    visitor = requests.Session()
    visitor.cookies.set(USER_COOKIE, user)
    assert visitor.get(f"{drci.url}/sign-in").ok
    return visitor


def form_of(answer):
    """What the page's main button sends."""
    return {"token": re.search(r'class="primary" name="token" value="(.+?)"', answer.text)[1]}


def text_of(answer, section=None):
    part = rf'id="{section}".*?</section>' if section else "<main.*</main>"
    inside = "<" + re.search(part, answer.text, re.DOTALL)[0].removeprefix("<")
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inside)).split())


def repository_page(drci, repo, query=""):
    drci.settle()
    return requests.get(f"{drci.url}/repos/{repo.id}{query}")
