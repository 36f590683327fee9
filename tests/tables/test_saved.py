import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from twk.analysis.repeat import saved_model
from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.samples.blobs import generate_blobs
from twk.tables import Recipe, build_table, prepare
from twk.tables.saved import load_model, to_json

RECIPE = Recipe(("height", "größe", "plan"))
NAMES = ("=low", "中", 'high "3"')


def generate_frame(seed):
    X, true_labels, _ = generate_blobs(240, 3, noise=0.1, seed=0)
    X += np.random.default_rng(seed).normal(0, 0.5, X.shape)
    X[seed] = np.nan, 1e4
    return pd.DataFrame({"height": X[:, 0], "größe": 1000 * X[:, 1], "plan": np.where(true_labels == 1, "a", "b")})


def fit_run(algorithm="tkmeans", **settings):
    return run(prepare(build_table(generate_frame(0)), RECIPE), Method(algorithm, {"n_clusters": 3} | settings))


@pytest.fixture(scope="module")
def model():
    return saved_model(fit_run(), NAMES)


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        *((name, {}) for name in ALGORITHMS),
        ("tkmeans", {"settings": "published"}),
        ("tolerance", {"uncertain": "defer"}),
    ],
)
def test_loaded_model_matches_fitted_estimator(algorithm, settings):
    result = fit_run(algorithm, **settings)
    text = to_json(saved_model(result, NAMES))
    loaded = load_model(text)
    assert to_json(loaded) == text

    training_labels, _ = loaded.label(result.prepared.table)
    assert np.array_equal(training_labels.clusters, result.model.labels_)
    assert np.array_equal(training_labels.regions, result.model.regions_.codes)
    assert training_labels.names == NAMES

    test_table = build_table(generate_frame(1))
    clusters, regions = result.model.decide(result.prepared.preprocessor.transform(test_table).X)
    test_labels, _ = loaded.label(test_table)
    assert np.array_equal(test_labels.clusters, clusters)
    assert np.array_equal(test_labels.regions, regions.codes)


def test_columns_are_matched_by_name(model):
    shuffled = generate_frame(1)[["plan", "größe", "height"]].rename(columns={"height": "Height "}).assign(extra=1.5)
    expected, _ = model.label(build_table(generate_frame(1)))
    labels, notes = model.label(build_table(shuffled))
    assert np.array_equal(labels.clusters, expected.clusters)
    assert "1 in “height”" in notes[0]


def test_error_names_missing_column(model):
    with pytest.raises(InputError, match="has no column called “größe”"):
        model.label(build_table(generate_frame(1).drop(columns="größe")))


def test_labels_are_empty_when_every_row_is_dropped(model):
    dropping_model = replace(model, preprocessor=replace(model.preprocessor, imputes_missing=False))
    labels, notes = dropping_model.label(build_table(generate_frame(1).assign(height=np.nan)))
    assert len(labels.clusters) == len(labels.rows) == 0
    assert "240" in notes[-1]


def test_checksum_ignores_names_and_formatting(model):
    document = json.loads(to_json(model)) | {"names": ["a", "b", "c"]}
    text = json.dumps(document, indent=4, sort_keys=True).replace("\n", "\r\n")
    assert load_model(text.encode("utf-8-sig")).names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "from a newer twk"),
        ({"version": None}, "damaged"),
        ({"format": "other"}, "not a twk model"),
        ({"n_clusters": 4}, "changed since it was saved"),
        ({"names": ["one"]}, "1 name for 3 clusters"),
        ({"names": [1, 2, 3]}, r"names\[0\] is 1; expected a string"),
    ],
)
def test_modified_file_raises_specific_error(model, change, message):
    with pytest.raises(InputError, match=f"m.json:? .*{message}"):
        load_model(json.dumps(json.loads(to_json(model)) | change).encode(), "m.json")


@pytest.mark.parametrize("content", [b"", b"[]", b"x,y\n1,2\n", b"\x89PNG\r\n", b"[" * 100_000])
def test_non_model_file_is_rejected(content):
    with pytest.raises(InputError, match="not a twk model"):
        load_model(content)


def test_truncation_and_changed_digit_are_detected(model):
    text = to_json(model)
    digits = [match.start() for match in re.finditer(rb"[0-8]\.", text)]
    for offset in np.random.default_rng(0).choice(digits, 50):
        for damaged in (text[:offset], text[:offset] + b"9" + text[offset + 1 :]):
            with pytest.raises(InputError, match="damaged"):
                load_model(damaged)


def test_rule_with_wrong_feature_count_is_rejected(model):
    narrow_preprocessor = replace(model.preprocessor, features=model.preprocessor.features[:1])
    with pytest.raises(InputError, match=r"rule\.centres has shape \(3, 4\); expected \(3, 1\)"):
        load_model(to_json(replace(model, preprocessor=narrow_preprocessor)))


def test_unknown_algorithm_requests_upgrade(model):
    with pytest.raises(InputError, match=r"“spectral”.*upgrade"):
        load_model(to_json(replace(model, algorithm="spectral")))
