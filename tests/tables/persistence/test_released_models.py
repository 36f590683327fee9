"""Models saved by every release must open in this one. If a test here fails, fix the code, not the fixtures."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.tables.write_models import MODEL_DIRECTORY, NAMES
from twk.analysis.repeat import restore_recipe_and_method
from twk.catalog import ALGORITHMS
from twk.steps.regions import Regions
from twk.tables import prepare, read_table
from twk.tables.persistence.migrations import current_format
from twk.tables.saved import load_model, to_json

MODEL_PATHS = sorted(MODEL_DIRECTORY.parent.glob("v*/*.json"))


def select_keys(value, template):
    """Restrict `value` to the keys of `template`, recursively, since a release may add keys."""
    if isinstance(template, dict):
        return {key: select_keys(value[key], item) for key, item in template.items()}
    if isinstance(template, list):
        return list(map(select_keys, value, template, strict=True))
    return value


@pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_released_model_reproduces_labels_and_can_be_refitted(path):
    model = load_model(path)
    table = read_table(path.with_name("rows.csv"))
    labels, _ = model.label(table)
    actual = {"row": labels.rows, "cluster": labels.clusters, "region": np.asarray(Regions(labels.regions))}
    assert pd.DataFrame(actual).to_dict("list") == pd.read_csv(path.with_suffix(".labels.csv")).to_dict("list")
    assert labels.names == NAMES

    recipe, method = restore_recipe_and_method(model, table)
    assert method.build_estimator().fit(prepare(table, recipe).X).n_clusters_ == model.n_clusters


@pytest.mark.parametrize("path", sorted(MODEL_DIRECTORY.glob("*.json")), ids=lambda path: path.stem)
def test_saving_again_preserves_every_value(path):
    document = json.loads(path.read_bytes())
    del document["checksum"]
    assert select_keys(json.loads(to_json(load_model(path))), document) == document


def test_every_rule_type_has_fixture_of_current_version():
    covered_types = {type(load_model(path).rule) for path in MODEL_DIRECTORY.glob("*.json")}
    assert covered_types == {saved_type for saved_type in current_format.KEY_MAPS if hasattr(saved_type, "decide")}
    for estimator in ALGORITHMS.values():
        assert any(issubclass(covered_type, estimator.rule_type) for covered_type in covered_types)
