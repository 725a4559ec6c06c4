"""A private PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.harness import free_port
from tests.programs import need


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"postgresql://drci@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._programs = Path(need("pg_ctl")).parent
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=drci", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "--options", options, "--log", self.folder / "log")

    def stop(self):
        if (self.folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        argv = [self._programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(argv, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def postgres():
    with tempfile.TemporaryDirectory(prefix="drci-postgres-") as folder:
        server = Postgres(folder)
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request):
    """A value for the setting `database_url`. Without one, drci uses SQLite."""
    return request.getfixturevalue("postgres").url if request.param == "postgres" else None
