"""In-memory, streamed and Dask inputs give identical clusters."""

import gc
import os
import time
import weakref

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

from twk import GridKMeans, ShapeTKMeans, Stream, TKMeans
from twk.errors import InputError
from twk.samples.blobs import TOUCHING, generate_blobs

X = generate_blobs(40_000, 6, separation=TOUCHING, noise=0.05)[0]
EXPECTED_LABELS = TKMeans(6).fit_predict(X)


@pytest.mark.parametrize("model", [TKMeans(6), TKMeans("auto"), TKMeans.published(6), ShapeTKMeans(6)], ids=repr)
@pytest.mark.parametrize("n_features", [2, 7])
@pytest.mark.parametrize("n_chunks", [1, 23])
def test_stream_labels_match_in_memory_labels(model, n_features, n_chunks):
    rows = generate_blobs(25_000, 6, n_features, TOUCHING)[0]
    rows = rows[np.argsort(rows[:, 0])]  # Sorted, so that no chunk is representative.
    labels = model.fit_predict(rows)
    model.fit(Stream(lambda: [rows[:0], *np.array_split(rows, n_chunks)]))
    assert np.array_equal(model.predict(rows), labels)
    assert not hasattr(model, "labels_")


@pytest.mark.parametrize("model", [TKMeans(6), TKMeans("auto"), ShapeTKMeans(6), GridKMeans(6)], ids=repr)
def test_stream_releases_chunks_without_garbage_collection(model):
    references = []
    live_counts = []

    def iter_chunks():
        for chunk in map(np.copy, np.array_split(X, 10)):
            live_counts.append(sum(reference() is not None for reference in references))
            references.append(weakref.ref(chunk))
            yield chunk

    model.fit(Stream(lambda: np.array_split(X, 10)))  # Compile first, because compilation creates reference cycles.
    gc.disable()  # Array size does not trigger a collection, so chunks in a cycle would accumulate.
    try:
        model.fit(Stream(iter_chunks))
    finally:
        gc.enable()
    assert max(live_counts) <= 1


def test_stream_accepts_integer_frames():
    frame = pd.DataFrame((100 * X).astype(int))
    model = TKMeans(6).fit(Stream(lambda: [frame[:999], frame[999:]]))
    assert np.array_equal(model.predict(frame), TKMeans(6).fit_predict(frame))


@pytest.mark.parametrize(
    ("chunks", "message"),
    [([], "no rows"), ([X[:0]], "no rows"), ([X, X[:, :1]], "same columns"), ([X[:, 0]], "same columns")],
)
def test_invalid_stream_is_rejected(chunks, message):
    with pytest.raises(InputError, match=message):
        TKMeans(2).fit(Stream(lambda: chunks))


def test_single_use_iterator_is_rejected():
    iterator = iter(np.array_split(X, 3))
    with pytest.raises(InputError, match="changed between passes"):
        TKMeans(2).fit(Stream(lambda: iterator))


def test_stream_fit_records_and_checks_feature_names():
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = TKMeans(6).fit(Stream(lambda: [frame[:999], frame[999:]]))
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert np.array_equal(model.predict(frame), EXPECTED_LABELS)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])
    with pytest.raises(InputError, match="same order"):
        model.fit(Stream(lambda: [frame[:999], frame[999:][["b", "a"]]]))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("chunks", [(40_000, 2), (3001, 1)])
def test_dask_array_gives_lazy_labels(client, chunks):
    array = da.from_array(X, chunks)
    model = TKMeans(6).fit(array)
    assert isinstance(model.labels_, da.Array) and isinstance(model.predict(array), da.Array)
    assert np.array_equal(model.labels_.compute(), EXPECTED_LABELS)
    assert np.array_equal(model.predict(array).compute(), EXPECTED_LABELS)
    assert model.regions_.counts() == TKMeans(6).fit(X).regions_.counts()


def test_dask_frame_feature_names_are_checked(client):
    frame = dd.from_pandas(pd.DataFrame(X, columns=["a", "b"]), npartitions=5)
    model = TKMeans(6).fit(frame)
    assert np.array_equal(model.labels_.compute(), EXPECTED_LABELS)
    assert np.array_equal(np.asarray(model.regions_), np.asarray(TKMeans(6).fit(X).regions_))
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])


def test_worker_failure_does_not_change_labels(client, tmp_path):
    def read_block(block, block_id):
        if block_id[0] == 5:
            with (tmp_path / "reads").open("a") as reads:
                reads.write("x")
            if (tmp_path / "reads").read_text() == "xx":  # In the second pass.
                time.sleep(0.1)
                os._exit(1)
        return block

    array = da.from_array(X, (4000, 2)).map_blocks(read_block, meta=X[:0])
    assert np.array_equal(TKMeans(6).fit(array).labels_.compute(), EXPECTED_LABELS)
    assert len((tmp_path / "reads").read_text()) >= 4
