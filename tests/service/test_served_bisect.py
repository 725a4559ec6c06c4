"""A bisect under `drci serve` itself, with cells that really run."""

from contextlib import suppress

import pytest

from drci.config import CONFIG_PATH
from tests.bot.commanding import ASSERTION, replies
from tests.bot.stories import NO_RETRIES
from tests.harness import Served, summaries, summary, wait_for
from tests.programs import need

SUITE = '[suites.sums]\ncommand = "sh cell.sh"\n'
GUILTY, HELD = 106, 104


@pytest.mark.slow
def test_two_maintainers_get_one_bisect_which_outlives_a_kill(github, tmp_path):
    need("bwrap")
    (signals := tmp_path / "signals").mkdir()
    repo = github.create_repo("acme/trainer", {CONFIG_PATH: NO_RETRIES + SUITE, "cell.sh": ""})
    repo.grant("lead", "write")
    for number in range(101, 117):
        hold = f"until [ -e {signals}/go ]; do sleep 0.1; done\n" * (number == HELD)
        end = f"echo '{ASSERTION}'; exit 1" if number >= GUILTY else "echo '3 passed in 1.20s'"
        repo.push("main", {"cell.sh": f"{hold}{end} # {number}\n"}, f"Change the cell (#{number})")

    def says(pr, text):
        return summaries(pr) and text in summary(pr)

    def is_held():
        with suppress(OSError):
            scripts = tmp_path.glob("data/**/checkouts/*/cell.sh")
            return any("until" in script.read_text() for script in scripts)
        return False

    service = Served(github, tmp_path, executors="acme/*=local", sandbox_paths=signals)
    with service:
        pulls = [repo.open_pull({name: ""}, author="maintainer", fork=False) for name in "ab"]
        for pr in pulls:
            pr.comment("maintainer", "/te-ci")
        wait_for(lambda: all(says(pr, "/drci bisect") for pr in pulls), 120)
        for pr, user in zip(pulls, ("maintainer", "lead"), strict=True):
            pr.comment(user, "/drci bisect sums")
        wait_for(lambda: is_held() and any(map(replies, pulls)), 120)
        assert {pr.check.status for pr in pulls} == {"completed"}
        service.kill()
        (signals / "go").touch()
        service.start()
        wait_for(lambda: all(says(pr, f"broken on main by #{GUILTY}") for pr in pulls), 180)
        wait_for(lambda: all(map(replies, pulls)))
    ended = [reply for pr in pulls for reply in replies(pr) if "The bisect is done" in reply]
    assert len(ended) == 1 and "after 6 runs" in ended[0]
