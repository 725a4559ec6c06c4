"""What is cached has lost its secrets, and reads as it did."""

import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drci.bot.standalone.replay.scrub import scrubbed, scrubbed_artifact
from drci.logs.artifact import read_artifact
from drci.model import UserError

SECRET = "Zk81hQw7Lm2xPq95"
LEAKS = [f"password={SECRET}", f'"api_key": "{SECRET}"', f"https://ci:{SECRET}@example.com/a?b&c"]
AROUND = st.lists(st.sampled_from(["<b>", "&", '"', "'", "\n", "x = 1", 'a="b"', "é"]), max_size=4)


def stored(folder, files):
    with zipfile.ZipFile(folder / "sent", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    (folder / "stored").write_bytes(b"".join(scrubbed_artifact(folder / "sent")))
    return folder / "stored"


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(AROUND, st.sampled_from(LEAKS), AROUND, st.booleans())
def test_a_report_stays_well_formed(tmp_path_factory, before, leak, after, in_cdata):
    text = " ".join([*before, leak, *after])
    body = f"<![CDATA[{text}]]>" if in_cdata else escape(text)
    case = f'<testcase name="test_a"><failure message={quoteattr(text)}>{body}</failure></testcase>'
    report = f'<testsuite>{case}<testcase name="test_b"/></testsuite>'

    path = stored(tmp_path_factory.mktemp("artifact"), {"junit.xml": report})

    assert SECRET.encode() not in zipfile.ZipFile(path).read("junit.xml")
    assert [case.passed for case in read_artifact(path).reports[0].cases] == [False, True]


def test_an_archive_inside_an_artifact_is_not_kept(tmp_path):
    with zipfile.ZipFile(inner := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("env.txt", LEAKS[0])

    kept = zipfile.ZipFile(stored(tmp_path, {"inner.zip": inner.getvalue(), "rank0.log": "fine"}))

    assert (kept.read("inner.zip"), kept.read("rank0.log")) == (b"", b"fine")


def test_a_damaged_zip_stays_unreadable(tmp_path):
    (path := tmp_path / "artifact").write_bytes(b"PK\x03\x04" + LEAKS[0].encode())
    path.write_bytes(b"".join(scrubbed_artifact(path)))

    assert SECRET.encode() not in path.read_bytes()
    with pytest.raises(UserError):
        read_artifact(path)


def test_links_that_may_hold_a_token_are_dropped():
    file = {"path": "a.yml", "download_url": "https://example.com/a.yml?token=abc"}
    answer = {"files": [file], "repo": {"id": 1, "temp_clone_token": "abc"}}

    assert scrubbed(answer) == {"files": [{"path": "a.yml"}], "repo": {"id": 1}}
