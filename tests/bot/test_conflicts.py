"""Conflicts that only `mergeable` tells of, made and ended by pushes to the base."""

from itertools import pairwise

from tests.bot.stories import commit, open_pull, page, verdicts

HEADLINE = "❌ This PR has a merge conflict"


def test_a_push_to_the_base_makes_and_ends_a_conflict_and_both_show(drci, repo):
    repo.push("release")
    repo.mergeable_lag = 1
    changes = {"train.py": "steps = 2\n", "data.py": "same\n", "ours.py": ""}
    pr, on_main = repo.open_pull(changes, base="release"), repo.open_pull(changes)
    for each in (pr, on_main):
        each.ci({"unit": None})
    drci.wait(minutes=5)

    clash = repo.push("release", {"train.py": "steps = 3\n", "data.py": "same\n", "theirs.py": ""})
    drci.wait(minutes=5)
    assert (page(pr).headline, pr.check.conclusion) == (HEADLINE, "failure")
    assert "Changed both here and on the base: data.py, train.py." in page(pr).unfolded
    assert (on_main.check.conclusion, on_main.comments) == ("success", [])

    repo.revert(clash, "release")
    drci.wait(minutes=5)
    assert (verdicts(pr), pr.check.conclusion) == ([], "success")


def test_looking_for_conflicts_is_paced_and_free_where_no_file_is_shared(drci, github, repo):
    pulls = [open_pull(repo) for _ in range(3)]
    drci.settle()
    for text in "abc":
        repo.push("main", {f"change_{number}.py": text for number in range(3)})
    drci.settle()
    times = sorted(at for at, *_ in drci.later)
    assert len(times) == len(pulls)
    assert all((later - earlier).seconds >= 10 for earlier, later in pairwise(times))

    drci.wait(minutes=5)
    github.requests.clear()
    commit(repo)
    drci.wait(minutes=5)
    assert [call.path for call in github.requests] == [f"/repos/{repo.full_name}/commits"]


def test_a_conflict_is_reported_when_its_files_cannot_be_listed(drci, github, repo):
    github.fail(
        "GET", "/files$", 422, times=1000, message="The diff is taking too long to generate"
    )
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    repo.push("main", {"train.py": "steps = 3\n"})
    drci.settle()
    assert page(pr).headline == HEADLINE
    assert "Changed both" not in page(pr).text
