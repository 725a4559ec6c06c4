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
from tests.store.record import RELEASED

OBJECTS = {
    ("repos", "data"): model.Repo,
    ("pulls", "data"): model.Pull,
    ("pulls", "summary"): model.Summary,
    ("runs", "data"): model.Run,
    ("jobs", "data"): model.Job,
    ("reruns", "data"): model.Rerun,
    ("waivers", "data"): model.Waiver,
}
NOTES = {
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


@pytest.mark.parametrize("release", ["v1"])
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
    jobs = data.jobs.on(data.pulls.get(2).head_sha)
    assert b"the loss went up" in b"".join(b"".join(data.logs.whole(job.key)) for job in jobs)
    store.database.close()


@pytest.mark.parametrize("release", ["v1"])
def test_waiting_tasks_open_whole(release):
    for kind, task in json.loads((RELEASED / f"{release}.tasks.json").read_text()).items():
        assert_opens_whole(KINDS[kind].task, json.dumps(task))
