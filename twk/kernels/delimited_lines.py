"""Kernels that assemble delimited lines one column at a time, from the buffers of Arrow string arrays.

String i of a column is ``data[offsets[i]:offsets[i + 1]]``. Row r has string ``indices[r]``.
"""

import numpy as np

from twk.kernels.arrays import Ints
from twk.kernels.jit import block_kernel


@block_kernel
def add_field_lengths(offsets: Ints, indices: Ints, line_lengths: Ints) -> None:
    """Add the byte length of each row's string and of its separator to `line_lengths`."""
    for row in range(len(indices)):
        index = np.uint32(indices[row])
        line_lengths[row] += offsets[index + np.uint32(1)] - offsets[index] + 1


@block_kernel
def append_fields(data: Ints, offsets: Ints, indices: Ints, separator: int, output: Ints, line_ends: Ints) -> None:
    """Write each row's string and the byte `separator` to `output` at `line_ends`, and advance `line_ends`."""
    one = np.uint64(1)
    for row in range(len(indices)):
        index = np.uint64(np.uint32(indices[row]))
        source = np.uint64(offsets[index])
        stop = np.uint64(offsets[index + one])
        target = np.uint64(line_ends[row])
        while source != stop:
            output[target] = data[source]
            source += one
            target += one
        output[target] = separator
        line_ends[row] = target + one
