import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from twk.errors import InputError
from twk.sources.stream import Stream, StreamSchema

FRAME = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table], ids=["pandas", "arrow"])
@pytest.mark.parametrize("names", [["b", "a"], ["a", "c"]])
def test_chunk_with_different_names_is_rejected(convert, names):
    stream = Stream(lambda: map(convert, [FRAME, FRAME.set_axis(names, axis=1)]))
    with pytest.raises(InputError, match=r"same order; expected feature names \['a', 'b'\]"):
        stream.map_reduce(len, sum)


def test_columns_reordered_between_passes_are_rejected():
    passes = iter([[FRAME], [FRAME[["b", "a"]]]])
    stream = Stream(lambda: next(passes))
    stream.map_reduce(len, sum)
    with pytest.raises(InputError, match="same order"):
        stream.map_reduce(len, sum)


@pytest.mark.parametrize(
    ("chunk", "expected_names"), [(FRAME, ("a", "b")), (FRAME.to_numpy(), None), (pd.DataFrame(np.eye(2)), None)]
)
def test_schema_is_available_before_a_pass(chunk, expected_names):
    assert Stream(lambda: [chunk]).get_schema() == StreamSchema(2, expected_names)


def test_schema_after_a_pass_does_not_reopen_the_stream():
    passes = iter([[FRAME]])
    stream = Stream(lambda: next(passes))
    assert stream.map_reduce(len, sum) == 2
    assert stream.get_schema().feature_names == ("a", "b")


def test_schema_of_an_empty_stream_raises():
    with pytest.raises(InputError, match="no rows"):
        Stream(list).get_schema()


def test_unnamed_chunk_warns_and_names_are_still_checked():
    stream = Stream(lambda: [FRAME.to_numpy(), FRAME, FRAME[["b", "a"]]])
    with pytest.warns(UserWarning, match="column position"), pytest.raises(InputError, match="same order"):
        stream.map_reduce(len, sum)


def test_mixed_name_types_are_rejected():
    with pytest.raises(InputError, match="all strings"):
        Stream(lambda: [FRAME.set_axis(["a", 0], axis=1)]).get_schema()
