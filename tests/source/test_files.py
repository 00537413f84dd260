import codecs
import os

import pytest

from designer.source import RenameNode, SourceError, SourceFile, StaleFileError, parse

TEXT = "with Define('é') as G:\n    V('a')\n"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "agent.py"
    path.write_text(TEXT, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r", 1).encode(),
        lambda text: f"#!/usr/bin/env python\r# coding: cp1252\r{text}".encode("cp1252"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_saving_an_edit_keeps_encoding_mark_and_line_ends(path, encode):
    path.write_bytes(encode(TEXT))
    file = SourceFile.read(path)
    source = parse(file.text).apply(RenameNode(name="a", to="ü"))
    assert source.graph.name == "é"
    assert not file.save(source.text).changed()
    assert path.read_bytes() == encode(TEXT.replace("'a'", "'ü'"))


def test_saving_keeps_permissions_and_links(path):
    path.chmod(0o750)
    link = path.with_name("link.py")
    link.symlink_to(path)
    SourceFile.read(link).save("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o750)


def test_a_file_that_changed_outside_is_not_overwritten(path):
    file = SourceFile.read(path)
    path.write_text("theirs")
    with pytest.raises(StaleFileError):
        file.save("ours")
    assert path.read_text() == "theirs"


def test_a_save_that_fails_leaves_the_file_whole_and_nothing_beside_it(path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(SourceError, match="No space left"):
        SourceFile.read(path).save("new")
    assert (path.read_text(encoding="utf-8"), list(path.parent.iterdir())) == (TEXT, [path])


def test_text_that_the_encoding_cannot_hold_is_refused(path):
    path.write_bytes(b"# coding: latin-1\n")
    with pytest.raises(SourceError, match="has no '写'"):
        SourceFile.read(path).save("# coding: latin-1\n写")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\n\n\n# caf\xe9", "agent.py:4: this is not utf-8"),
        (b"#" * 8_000_001, "larger than the limit"),
        (None, "No such"),
    ],
    ids=["encoding", "size", "missing"],
)
def test_a_file_that_cannot_be_read_says_why(path, content, reason):
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(SourceError, match=reason):
        SourceFile.read(path)
