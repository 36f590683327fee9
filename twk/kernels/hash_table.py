"""64-bit hash keys for rows and cells, and an open-addressing table that maps keys to consecutive IDs.

Unlike a linear cell index, a hash key cannot overflow for any number of features.
"""

from typing import NamedTuple

import numpy as np

from twk.kernels.arrays import Floats, Ints
from twk.kernels.jit import block_kernel, inner_kernel

LOOKUP_ONLY = -1
"""The `n_entries` argument with which `get_or_insert_keys` inserts nothing."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2**64 divided by the golden ratio, as in Fibonacci hashing."""
_MIX_SHIFT = np.uint64(32)
_SPARSE_EXTRA_BITS = 4
_MAX_SPARSE_BITS = 16


class HashTable(NamedTuple):
    """A table that assigns the IDs 1, 2, ... to keys in insertion order. ID 0 denotes an absent key.

    Attributes
    ----------
    slots : ndarray of uint32
        The ID in each slot. The length is a power of two.
    keys : ndarray of uint64
        The key of each ID.
    shift : uint64
        The right shift that reduces a hash to a slot index.
    """

    slots: Ints
    keys: Ints
    shift: np.uint64


def create_hash_table(capacity: int) -> HashTable:
    """Create an empty table for up to `capacity` keys."""
    # At a low load factor the first probe usually hits, which avoids branch mispredictions.
    sparse_bits = min(capacity.bit_length() + _SPARSE_EXTRA_BITS, _MAX_SPARSE_BITS)
    bits = max(capacity.bit_length() + 1, sparse_bits)
    return HashTable(np.zeros(1 << bits, np.uint32), np.zeros(capacity + 1, np.uint64), np.uint64(64 - bits))


@block_kernel
def hash_block(block: Floats, n_rows: int, keys: Ints) -> None:
    """Write the key of each of the first `n_rows` rows of a transposed `block` to `keys`."""
    for i in range(n_rows):
        keys[i] = _MULTIPLIER
    for j in range(block.shape[0]):
        for i in range(n_rows):
            mixed = keys[i] ^ np.float64(block[j, i] + 0.0).view(np.uint64)  # Adding 0.0 converts -0.0 to 0.0.
            keys[i] = (mixed ^ (mixed >> _MIX_SHIFT)) * _MULTIPLIER
    finalize_keys(keys, n_rows)


@inner_kernel
def finalize_keys(keys: Ints, n_keys: int) -> None:
    """Mix the bits of the first `n_keys` keys, so that their high bits are uniform."""
    for i in range(n_keys):
        keys[i] = (keys[i] ^ (keys[i] >> _MIX_SHIFT)) * _MULTIPLIER


@block_kernel
def get_or_insert_keys(keys: Ints, n_keys: int, table: HashTable, n_entries: int, ids: Ints) -> int:
    """Write the ID of each of the first `n_keys` keys to `ids`, inserting absent keys.

    Parameters
    ----------
    keys : ndarray of uint64
        The keys to look up.
    n_keys : int
        Number of keys to read.
    table : HashTable
        Modified in place. It must have capacity for all new keys.
    n_entries : int
        Number of keys in `table`, or `LOOKUP_ONLY` to give absent keys the ID 0.
    ids : ndarray of uint32
        The output.

    Returns
    -------
    int
        The updated `n_entries`.
    """
    slots, stored_keys, shift = table
    slot_mask = np.uint64(len(slots) - 1)
    for i in range(n_keys):
        key = keys[i]
        slot = (key * _MULTIPLIER) >> shift  # Mixed again, because the keys of a sample all have leading zeros.
        key_id = slots[slot]
        if stored_keys[key_id] != key:
            while key_id != 0 and stored_keys[key_id] != key:
                slot = (slot + np.uint64(1)) & slot_mask
                key_id = slots[slot]
            if key_id == 0 and n_entries >= 0:
                n_entries += 1
                key_id = np.uint32(n_entries)
                slots[slot] = key_id
                stored_keys[key_id] = key
        ids[i] = key_id
    return n_entries


def build_point_table(points: Floats) -> HashTable:
    """Build a table in which the distinct rows of `points` have the IDs 1, 2, ..."""
    n_points = len(points)
    table = create_hash_table(n_points)
    keys = np.empty(n_points, np.uint64)
    hash_block(np.ascontiguousarray(points.T, dtype=np.float64), n_points, keys)
    get_or_insert_keys(keys, n_points, table, 0, np.empty(n_points, np.uint32))
    return table
