"""The bottom-k hash sample and its hash table."""

import numpy as np
import pytest

from twk.errors import InputError
from twk.kernels.hash_table import LOOKUP_ONLY, create_hash_table, get_or_insert_keys
from twk.sources.in_memory import InMemorySource
from twk.sources.stream import Stream
from twk.stages.grid.sampling import sample_distinct


def test_key_ids_follow_insertion_order():
    keys = np.array([7, 2**63, 7, 5, 2**63], np.uint64)
    ids = np.empty(5, np.uint32)
    table = create_hash_table(3)
    assert get_or_insert_keys(keys, 5, table, 0, ids) == 3
    assert ids.tolist() == [1, 2, 1, 3, 2]
    get_or_insert_keys(np.array([5, 6], np.uint64), 2, table, LOOKUP_ONLY, ids)
    assert ids[:2].tolist() == [3, 0]


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_sample_is_distinct_and_independent_of_order_and_chunking(decimals):
    rng = np.random.default_rng(decimals)
    X = rng.normal(size=(130_000, 2)).round(decimals) + 0.0
    sample = sample_distinct(InMemorySource(X), 300)
    shuffled = sample_distinct(Stream(lambda: np.array_split(rng.permutation(X), 7)), 300)
    assert np.array_equal(sample.rows, shuffled.rows)
    assert np.array_equal(sample.multiplicities, shuffled.multiplicities)
    assert len(np.unique(sample.rows, axis=0)) == min(300, len(np.unique(X @ [1, 1j])))
    assert sample.multiplicities[:9].tolist() == [(row == X).all(axis=1).sum() for row in sample.rows[:9]]


def test_sample_of_an_integer_lattice_is_uniform():
    X = np.indices((300, 300), float).reshape(2, -1).T.copy()
    sample = sample_distinct(InMemorySource(X), 3600)
    counts = np.histogram2d(*sample.rows.T, bins=6, range=[[0, 300]] * 2)[0]
    assert 65 < counts.min() <= counts.max() < 135


@pytest.mark.parametrize("n_features", [5, 20, 300])
def test_sample_is_independent_of_layout_and_dtype(n_features):
    X = np.random.default_rng(0).normal(size=(3000, n_features)).astype(np.float32)
    expected = sample_distinct(InMemorySource(X.astype(np.float64)), 700).rows
    assert len({row.tobytes() for row in expected.astype(np.float32)} & {row.tobytes() for row in X}) == 700
    for rows in (X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[::-1, ::2]):
        assert np.array_equal(sample_distinct(InMemorySource(rows), 700).rows, expected)


@pytest.mark.parametrize("n_features", [1, 300])
@pytest.mark.parametrize(("value", "message"), [(-1e150, "too large"), (1e200, "too large"), (np.nan, "NaN")])
def test_only_values_out_of_range_are_rejected(n_features, value, message):
    X = np.full((9, n_features), 9e149)
    assert len(sample_distinct(InMemorySource(X), 5).rows) == 1
    X = np.zeros_like(X)
    X[-1, -1] = value
    with pytest.raises(InputError, match=message):
        sample_distinct(InMemorySource(X), 5)
