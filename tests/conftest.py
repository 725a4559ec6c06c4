import gc
import os

import pytest

from tests.fake_github import FakeGitHub
from tests.harness import InProcess
from tests.postgres import either_database, postgres  # noqa: F401

# Also spares `requests` from searching the whole environment for proxies, on every call.
os.environ["no_proxy"] = f"127.0.0.1,{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))}"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imported modules are no garbage, and searching them again and again takes seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


def pytest_collection_modifyitems(items):
    """Tests that ask for more time start first, so that no core is left waiting for them."""

    def seconds_asked_for(item):
        marker = item.get_closest_marker("timeout")
        return marker.args[0] if marker else 0

    items.sort(key=seconds_asked_for, reverse=True)


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path / "github") as stand_in:
        yield stand_in


@pytest.fixture
def start_drci(github, tmp_path):
    """Starts drci in this process, with settings such as `executors="acme/*=local"`."""
    started = []

    def start(**settings):
        started.append(InProcess(github, tmp_path, **settings))
        started[-1].never_wait_for_the_disk()
        return started[-1]

    yield start
    github.flush()
    for each in started:
        each.close()


@pytest.fixture
def drci(start_drci):
    return start_drci()


@pytest.fixture
def repo(github):
    return github.create_repo("acme/trainer", files={"train.py": "steps = 1\n"})
