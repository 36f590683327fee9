import re

import numpy as np
import pandas as pd
import pytest

from twk.analysis.profiles.cluster_rules import find_cluster_rules, select_round_number
from twk.analysis.profiles.column_profiles import profile_columns
from twk.analysis.profiles.column_values import CategoricalValues, NumericValues


def find_rules(labels, *columns):
    labels = np.asarray(labels, dtype=int)
    n_clusters = labels.max() + 1
    return find_cluster_rules(columns, profile_columns(columns, labels, n_clusters), labels, n_clusters)


def test_planted_rule_is_recovered_with_round_thresholds():
    rng = np.random.default_rng(0)
    spend = rng.lognormal(7, 1, 1000)
    visits = rng.integers(10, size=1000).astype(float)
    columns = {"noise": rng.random(1000), "spend": spend, "visits": visits}
    rule = find_rules((spend > 1200) & (visits <= 3), *(NumericValues(name, True, v) for name, v in columns.items()))[1]
    assert sorted(rule.text.split(" and ")) == ["spend > 1,200", "visits ≤ 3"]
    assert rule.precision == rule.recall == 1


def test_interval_and_category_are_formatted():
    ages = np.tile(np.arange(60.0), 3)
    codes = np.repeat([0, 1, 2], 60)
    columns = NumericValues("age", True, ages), CategoricalValues("plan", True, codes, ("free", "pro", "team"))
    rule = find_rules((ages > 20) & (ages <= 40) & (codes == 1), *columns)[1]
    assert sorted(rule.text.split(" and ")) == ["20 < age ≤ 40", "plan = pro"]


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1e-7), (2, 1e6)])
def test_precision_and_recall_are_those_of_the_printed_rule_on_all_rows(seed, scale):
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=9000)
    frame = pd.DataFrame(scale * rng.normal(2 * rng.normal(size=(4, 3))[labels]), columns=list("abc"))
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    rules = find_rules(labels, *(NumericValues(name, True, frame[name].to_numpy()) for name in frame))
    for cluster, rule in enumerate(rules):
        matches = frame.eval(re.sub("≤", "<=", rule.text.replace(",", "")))
        assert rule.precision == pytest.approx((labels[matches] == cluster).mean())
        assert rule.recall == pytest.approx(matches[labels == cluster].mean())


def test_single_or_empty_cluster_has_no_rule():
    assert find_rules([1, 1, 1], NumericValues("x", True, np.arange(3.0))) == [None, None]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1130, 1270, 1200), (3, 4, 3), (-2, 5, 0), (-0.38, -0.31, -0.34), (-5, 0, -2), (1, np.nextafter(1, 2), 1)],
)
def test_round_number_lies_in_interval(low, high, expected):
    assert select_round_number(low, high) == expected
