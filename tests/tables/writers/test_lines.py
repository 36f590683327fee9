"""Lines are assembled correctly from any layout of Arrow buffers."""

import numpy as np
import pyarrow as pa

from twk.tables.writers.lines import FormattedFields, join_fields


def test_joins_sliced_chunked_empty_and_encoded_columns():
    sliced = pa.chunked_array([["skipped", "a"], [], ["", "北京"]], pa.string()).slice(1)
    empty = pa.chunked_array([["", "", ""]])
    dictionary = pa.chunked_array([["core"], ["edge"]])
    fields = [
        FormattedFields(sliced, None, 0),
        FormattedFields(empty, None, 0),
        FormattedFields(dictionary, np.array([1, 0, 1], np.int8), 0),
    ]
    assert join_fields(fields, "\t", 3).to_pybytes().decode() == "a\t\tedge\n\t\tcore\n北京\t\tedge\n"
