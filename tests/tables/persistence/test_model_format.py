import json
from dataclasses import dataclass
from functools import reduce
from operator import getitem

import numpy as np
import pytest

from tests.tables.write_models import MODEL_DIRECTORY
from twk.algorithms.row_base import NearestCentre
from twk.errors import InputError
from twk.tables import Recipe
from twk.tables.persistence.document import compute_checksum
from twk.tables.persistence.json_codec import JsonCodec
from twk.tables.persistence.migrations import current_format
from twk.tables.saved import load_model, to_json

DELETE = object()


@dataclass(frozen=True, eq=False)
class CustomRule(NearestCentre):
    radius: float


def load_modified_model(model_name, key_path, value):
    """Load a fixture with one value replaced or deleted, and a valid checksum."""
    document = json.loads((MODEL_DIRECTORY.with_name("v1") / f"{model_name}.json").read_bytes())
    *parent_keys, key = (int(part) if part.isdecimal() else part for part in key_path.split("."))
    parent = reduce(getitem, parent_keys, document)
    if value is DELETE:
        del parent[key]
    else:
        parent[key] = value
    document["checksum"] = compute_checksum(document)
    return load_model(json.dumps(document).encode(), "m.json")


@pytest.mark.parametrize(
    ("model_name", "key_path", "value", "expected_message"),
    [
        ("centres", "rule.centres.shape", [1, 9], "rule.centres has shape (1, 9); expected (3, 3)"),
        ("centres", "rule.centres.values", [1], "rule.centres.shape is [3, 3]; expected a shape of size 1"),
        ("centres", "rule.centres.dtype", "object", "rule.centres.dtype is 'object'; expected one of float32, float64"),
        ("centres", "rule.extra", 1, "rule has the unknown key 'extra'"),
        ("centres", "rule", 7, "rule is 7; expected an object"),
        ("centres", "recipe", DELETE, "recipe is missing"),
        ("centres", "algorithm", [], "algorithm is []; expected a string"),
        (
            "centres",
            "preparation.features.1.scale.spread",
            "x",
            "preparation.features[1].scale.spread is 'x'; expected a number",
        ),
        ("support", "rule.reach", DELETE, "rule.reach is missing"),
        ("cells", "rule.layout.origin.shape", [1, 2], "rule.layout.origin has shape (1, 2); expected (2,)"),
        ("cells", "rule.cores.shape", [70, 1], "rule.cores has shape (70, 1); expected (35, 2)"),
        ("cells", "rule.labels.values.0", 3, "rule has a value that is invalid for n_features=2, n_clusters=3"),
        ("cells-wide", "rule.layout.axes.shape", [13, 6], "rule.layout.axes has shape (13, 6); expected (6, 13)"),
        ("cells-linked", "rule.closeness.shape", [3, 1], "rule.closeness has shape (3, 1); expected (3,)"),
        ("tolerance-deferred", "rule.anchors.shape", [236, 1], "rule.anchors has shape (236, 1); expected (118, 2)"),
    ],
)
def test_invalid_model_error_names_key(model_name, key_path, value, expected_message):
    with pytest.raises(InputError) as error:
        load_modified_model(model_name, key_path, value)
    assert str(error.value) == f"Invalid model file m.json: {expected_message}."


def test_key_with_default_may_be_absent():
    assert load_modified_model("centres", "recipe.missing", DELETE).recipe.missing == "fill"


def test_rule_defined_outside_twk_uses_field_names():
    codec = current_format.CODEC
    encoded = codec.encode_value(CustomRule(np.eye(2), 0.5))
    assert list(encoded) == ["centres", "posterior", "radius"]
    assert codec.decode_value(encoded, CustomRule, "rule").radius == 0.5


@pytest.mark.parametrize("key_maps", [{}, {Recipe: {"columns": "columns"}}])
def test_twk_dataclass_requires_complete_key_map(key_maps):
    with pytest.raises(NotImplementedError, match="Recipe needs a key map"):
        JsonCodec(key_maps).encode_value(Recipe(("a",)))


def test_version_1_features_gain_a_transform_and_a_weight():
    for model_name, expected in [("centres", {"log"}), ("cells-wide", {"linear", "categories"})]:
        model = load_model(MODEL_DIRECTORY.with_name("v1") / f"{model_name}.json")
        document = json.loads(to_json(model))
        assert document["version"] == 2
        assert {feature["transform"] for feature in document["preparation"]["features"]} == expected
        assert {feature["weight"] for feature in document["preparation"]["features"]} == {1}
