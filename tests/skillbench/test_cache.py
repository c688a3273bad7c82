"""A cache is only a cache: what is damaged is computed again."""

import sqlite3
from contextlib import closing

import pytest

from skillbench import Engine, InputError, Request
from skillbench.engine import Cache
from skillbench.engine.backend import in_order

REQUESTS = [Request((5, token), None, 3) for token in range(10, 70)]


@pytest.fixture
def filled(model, tokenizer, tmp_path):
    engine, path = Engine(model, tokenizer, progress=False), tmp_path / "responses.sqlite"
    return engine, path, in_order(Cache(engine, path).stream_responses(REQUESTS))


def assert_mends_itself(engine, path, expected):
    assert in_order(Cache(engine, path).stream_responses(REQUESTS)) == expected
    mended = Cache(engine, path)
    assert all(request in mended for request in REQUESTS[-3:])


@pytest.mark.parametrize(
    "damage",
    ["NULL", "7", "'{'", "CAST(x'ff00' AS TEXT)", "replace(value, 'length', 'looped')"],
)
def test_a_damaged_value_is_computed_again(filled, damage):
    with closing(sqlite3.connect(filled[1], isolation_level=None)) as file:
        file.execute(f"UPDATE skillbench_2 SET value = {damage}")
    assert_mends_itself(*filled)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"no database" * 99,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
    ],
)
def test_a_damaged_file_is_set_aside(filled, damage, caplog):
    path = filled[1]
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert_mends_itself(*filled)
    assert path.with_name("responses.sqlite.damaged").read_bytes() == damaged
    assert "SKILLBENCH_CACHE" in caplog.text


def test_a_path_that_cannot_hold_a_cache_is_one_line(model, tokenizer, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="set SKILLBENCH_CACHE to another folder"):
        Cache(Engine(model, tokenizer), tmp_path / "file" / "responses.sqlite")
