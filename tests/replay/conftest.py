import pytest

from tests.replay.owner import Owner


@pytest.fixture
def repo(github):
    """The App is not installed: whoever replays has yet to trust it."""
    return github.create_repo("acme/trainer", {"train.py": "steps = 1\n"}, installed=False)


@pytest.fixture
def owner(github, tmp_path):
    return Owner(github, tmp_path)
