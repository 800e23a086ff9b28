import struct

import pytest

from inspection.errors import InputError
from tests.sending import by_name, jpeg, pictures, post, upload, zipped
from webapp.captures.models import Batch
from webapp.intake import archives, limits


def patched(content, offset, layout, value):
    """With a field of the first entry's index record changed."""
    content = bytearray(content)
    struct.pack_into(layout, content, content.index(b"PK\x01\x02") + offset, value)
    return bytes(content)


def test_nested_folders_gbk_names_and_litter(inspector):
    names = {
        "@@@@": "転向".encode("gbk")[:2] + "乗".encode("gbk"),
        "######": "转向".encode(),
    }  # 乗 ends in a backslash's byte
    content = zipped(
        pictures("a/@@@@/1.jpg", "######\\2.jpg", "__MACOSX/a/._1.jpg", "a/Thumbs.db", "a/.DS_Store", "b/")
    )
    for stand_in, spelt in names.items():
        content = content.replace(stand_in.encode(), spelt)
    assert sorted(by_name(upload(inspector, {"p.zip": content}), "pk")) == ["p/a/転乗/1.jpg", "p/转向/2.jpg"]


def test_no_path_leaves_its_folder(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"../up.jpg": b"1", f"{tmp_path}/root.jpg": b"2", "C:\\..\\win.jpg": b"3"}))
    archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.zip", "out"]
    assert sorted(path.name for path in (tmp_path / "out").rglob("*.jpg")) == ["root.jpg", "up.jpg", "win.jpg"]


@pytest.mark.parametrize(
    ("field", "cause"),
    [((24, "<L", 2**32 - 2), "would unpack to 4.0 GB"), ((8, "<H", 1), "password"), ((10, "<H", 9), "Deflate")],
)
def test_a_zip_is_refused_from_its_index_alone(tmp_path, field, cause):
    (tmp_path / "a.zip").write_bytes(patched(zipped({"1.jpg": b"1"}), *field))
    with pytest.raises(InputError, match=cause):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("limit", "value"), [("FILES", 2), ("ARCHIVE_INDEX_BYTES", 100)])
def test_too_many_entries_are_refused(inspector, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert "A zip may hold at most" in post(inspector, "", {"a.zip": zipped(dict.fromkeys("abc", b""))}).text


def test_a_damaged_entry_stays_missing_and_the_others_are_kept(inspector):
    content = patched(zipped({"1.jpg": jpeg(1), "2.jpg": jpeg(2)}), 16, "<L", 0)
    assert "1.jpg is damaged" in post(inspector, "", {"a.zip": content}).text
    batch = Batch.objects.get()
    assert (list(by_name(batch, "pk")), batch.awaited.get().name, batch.completed_at) == (["a/2.jpg"], "a/1.jpg", None)
