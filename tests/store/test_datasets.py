from functools import partial

import pytest

from core.errors import CliquefitError
from store import chunks, datasets, fits
from store.records import Contents, Submission

TABLE = bytes(range(256))


@pytest.fixture
def dataset(database, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 100)
    (path := tmp_path / "table").write_bytes(TABLE)
    return datasets.add(database, Contents(3, b"[]", path), owner="ann", name="trial").id


def fit_on(database, dataset, *, owner):
    return fits.submit(database, Submission(None, b"{}", b"", dataset), owner=owner, max_waiting=10).id


def code_of(action, *arguments, **options):
    with pytest.raises(CliquefitError) as caught:
        action(*arguments, **options)
    return caught.value.code


def test_it_outlives_its_fits_and_they_outlive_it(database, dataset, claim, job, tmp_path):
    fits.remove(database, fit_on(database, dataset, owner="ann"), owner="ann")
    datasets.copy_table(database, dataset, tmp_path / "copy", owner="ann")
    assert (tmp_path / "copy").read_bytes() == TABLE

    fit = fit_on(database, dataset, owner="ann")
    assert claim().load().table == TABLE
    assert code_of(datasets.remove, database, dataset, owner="ann") == "conflict"
    fits.cancel(database, fit, owner="ann")
    datasets.remove(database, dataset, owner="ann")
    assert job(fit).status == "cancelled"
    assert code_of(fit_on, database, dataset, owner="ann") == "not_found"
    fits.remove(database, fit, owner="ann")


def test_only_its_owner_sees_it(database, dataset, submit, tmp_path):
    submit("ann")
    assert [item.id for item in datasets.page(database, owner="ann", limit=10).items] == [dataset]
    assert not datasets.page(database, owner="bob", limit=10).items
    for action in (datasets.get, datasets.remove, fit_on, partial(datasets.copy_table, target=tmp_path / "copy")):
        assert code_of(action, database, dataset, owner="bob") == "not_found"
        assert code_of(action, database, "\0", owner="ann") == "not_found"
