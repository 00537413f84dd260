from datetime import UTC, datetime

import pytest
from pydantic import BaseModel, Field

from designer import Define, DesignerError, E
from designer.store import ConflictError, MemoryStore, SQLiteStore


class User(BaseModel):
    name: str
    visits: int = 0


class Shop(BaseModel):
    users: list[User] = [User(name="Ada"), User(name="Bo")]
    settings: dict = {"theme": "dark", "mail": {"daily": True, "weekly": False}}
    stock: int = Field(5, ge=0)


with Define("shop", state=Shop) as Store:
    E("Start->End")


@pytest.mark.parametrize(
    ("format", "patch", "expected"),
    [
        ("merge", {"settings": {"mail": {"daily": None}}}, {"settings": {"theme": "dark", "mail": {"weekly": False}}}),
        ("merge", {"users": [{"name": "Cy"}], "stock": "7"}, {"users": [User(name="Cy")], "stock": 7}),
        ("replace", {"users": []}, {"users": []}),
        (
            "json_patch",
            [{"op": "test", "path": "/stock", "value": 5}, {"op": "remove", "path": "/users/0"}],
            {"users": [User(name="Bo")]},
        ),
        (
            "json_patch",
            [{"op": "add", "path": "/users/-", "value": {"name": "Cy"}}],
            {"users": [User(name="Ada"), User(name="Bo"), User(name="Cy")]},
        ),
        ("jmespath", {"users[0].visits": 3}, {"users": [User(name="Ada", visits=3), User(name="Bo")]}),
        ("jmespath", {"users[?name=='Bo'].visits": 9}, {"users": [User(name="Ada"), User(name="Bo", visits=9)]}),
    ],
)
def test_each_format_changes_what_it_names_and_is_saved_at_once(format, patch, expected):
    store = MemoryStore()
    Store.create(store, "run").update_state(patch, format)
    assert Store.resume(store, "run").state.model_dump() == Shop(**expected).model_dump()


def test_replace_returns_the_other_fields_to_their_defaults():
    d = Store()
    d.update_state({"stock": 1})
    d.update_state({"users": []}, "replace")
    assert d.state.stock == 5


@pytest.mark.parametrize(
    ("format", "patch", "cause"),
    [
        ("merge", {"settings": {"theme": "light"}, "stock": -1}, "stock"),
        ("merge", {"stok": 1}, "Did you mean 'stock'"),
        ("replace", {"stock": "many"}, "stock"),
        ("json_patch", [{"op": "remove", "path": "/users/0"}, {"op": "test", "path": "/stock", "value": 0}], "test"),
        ("json_patch", [{"op": "remove", "path": "/users/7"}], "/users/7"),
        ("jmespath", {"users[0].visits": 1, "users[1].visits": "often"}, "visits"),
        ("jmespath", {"users[": 1}, r"users\["),
        ("yaml", {}, "json_patch"),
    ],
)
def test_a_refused_update_names_the_cause_and_changes_nothing(format, patch, cause):
    d = Store.create(MemoryStore())
    version = d.version
    with pytest.raises(DesignerError, match=cause):
        d.update_state(patch, format)
    assert (d.state.model_dump(), d.version) == (Shop().model_dump(), version)


def test_every_change_is_a_version_that_can_be_read_by_number_or_time():
    d, moments = Store.create(MemoryStore()), {}
    for stock in (1, 2, 3):
        d.update_state({"stock": stock})
        moments[stock] = d.version, d.recorder.history[d.version].time
    for stock, (version, time) in moments.items():
        assert d.state_at(version).stock == d.state_at(timestamp=time).stock == stock
    assert d.state_at(timestamp=datetime.now(UTC)).stock == 3
    with pytest.raises(DesignerError, match="no version 99"):
        d.state_at(99)


def test_a_stale_version_or_a_second_writer_is_a_conflict_that_overwrites_nothing(tmp_path):
    mine = Store.create(SQLiteStore(tmp_path / "runs.db"), "run")
    seen = mine.version
    theirs = Store.resume(SQLiteStore(tmp_path / "runs.db"), "run")
    mine.update_state({"stock": 4}, expect_version=seen)
    for late in (
        lambda: mine.update_state({"stock": 0}, expect_version=seen),
        lambda: theirs.update_state({"stock": 0}, expect_version=seen),
        lambda: theirs.run_all(1),
    ):
        with pytest.raises(ConflictError):
            late()
    assert Store.resume(tmp_path / "runs.db", "run").state.stock == mine.state.stock == 4


def test_resuming_makes_no_version_so_the_one_it_shows_can_be_expected(tmp_path):
    Store.create(SQLiteStore(tmp_path / "runs.db"), "run").run_all(1)
    d = Store.resume(SQLiteStore(tmp_path / "runs.db"), "run")
    seen = d.version
    d.update_state({"stock": 4}, expect_version=seen)
    assert d.version == seen + 1
