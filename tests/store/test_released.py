"""What a release has stored opens, whole. Never edit the samples: add a migration."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from pydantic import TypeAdapter

from drci import model
from drci.bot.handlers import KINDS
from drci.bot.scope import utc_now
from drci.store import Store
from drci.store.notes import Note
from tests.store.record import RELEASED, record

OBJECTS = {
    ("repos", "data"): model.Repo,
    ("pulls", "data"): model.Pull,
    ("pulls", "summary"): model.Summary,
    ("runs", "data"): model.Run,
    ("jobs", "data"): model.Job,
    ("reruns", "data"): model.Rerun,
    ("waivers", "data"): model.Waiver,
}
# A released database may hold these. Nothing reads them, and they expire.
RETIRED = {"pull-files": tuple[str, ...], "looks-taken": int, "waited-for-mergeable": bool}
NOTES = RETIRED | {
    value.name: value.kind
    for name, module in list(sys.modules.items())
    if name.startswith("drci.")
    for value in vars(module).values()
    if isinstance(value, Note)
}


def assert_opens_whole(kind, text):
    adapter = TypeAdapter(kind)
    opened = adapter.validate_json(text, extra="forbid")
    assert adapter.dump_python(opened, mode="json", exclude_defaults=True) == json.loads(text)


def samples(path):
    """By stored name. The first sample has one of each, and the later ones a list."""
    by_name = json.loads(path.read_text())
    return {name: each if isinstance(each, list) else [each] for name, each in by_name.items()}


@pytest.mark.parametrize("release", ["v1", "v1-complete"])
def test_a_database_opens_whole(release, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as database:
        database.executescript((RELEASED / f"{release}.sql").read_text())
        store = Store(f"sqlite:///{tmp_path}/old.sqlite", utc_now)
        for (table, column), kind in OBJECTS.items():
            rows = database.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL")
            for (text,) in rows.fetchall() or pytest.fail(f"the sample has no {table}"):
                assert_opens_whole(kind, text)
        for key, text in database.execute("SELECT key, data FROM notes"):
            assert_opens_whole(NOTES[key.partition(":")[0]], text)
    (repo,) = store.repos()
    data = store.of(repo.id)
    jobs = [job for pull in data.pulls.open() for job in data.jobs.on(pull.head_sha)]
    assert b"the loss went up" in b"".join(b"".join(data.logs.whole(job.key)) for job in jobs)
    store.database.close()


@pytest.mark.parametrize(("release", "kinds"), [("v1", 22), ("v1-complete", 28)])
def test_every_kind_of_waiting_task_opens_whole(release, kinds):
    """The first release had 28."""
    by_kind = samples(RELEASED / f"{release}.tasks.json")
    assert len(by_kind) == kinds
    for kind, tasks in by_kind.items():
        for task in tasks:
            assert_opens_whole(KINDS[kind].task, json.dumps(task))


def test_every_note_opens_whole():
    """The first release had 29. One that is no longer written must still be declared."""
    by_name = samples(RELEASED / "v1-complete.notes.json")
    assert len(by_name) == 29
    for name, values in by_name.items():
        for value in values:
            assert_opens_whole(NOTES[name], json.dumps(value))


@pytest.mark.slow
def test_a_sample_of_today_would_have_every_kind_of_task(tmp_path):
    record(tmp_path, "today")
    assert samples(tmp_path / "today.tasks.json").keys() == KINDS.keys()
