import os

from pytest_pdfcmp._pytest import unused


def test_a_folder_is_listed_again_only_when_it_has_changed(pytestconfig, tmp_path, monkeypatch):
    listings, list_folder = [], unused._snapshots_by_owner
    monkeypatch.setattr(unused, "_snapshots_by_owner", lambda *key: listings.append(key) or list_folder(*key))
    snapshots = unused.UnusedSnapshots(pytestconfig)
    first, second = tmp_path / "test_a.pdfsnap", tmp_path / "test_b.pdfsnap"
    first.touch()
    os.utime(tmp_path, (0, 0))
    assert snapshots.snapshots_of(["test_a"], tmp_path) == [first]
    assert snapshots.snapshots_of(["test_b"], tmp_path) == []
    assert len(listings) == 1
    second.touch()
    assert snapshots.snapshots_of(["test_b"], tmp_path) == [second]
