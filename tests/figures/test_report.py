import numpy as np
import pandas as pd
import pytest

from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.figures.report import render_report_html
from twk.figures.scripts import build_script_bundle
from twk.tables import Recipe, build_table, prepare

MARKUP = "</script><i>"


def build_report(n_rows, n_features, n_clusters, algorithm="tkmeans", names=()):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_features))).add_prefix(MARKUP)
    recipe = Recipe(tuple(frame), label=f"{MARKUP}answer")
    frame = frame.assign(id=[f"secret{row}" for row in range(n_rows)], kind=rng.choice([MARKUP, "b"], n_rows))
    table = build_table(frame.assign(**{recipe.label: frame.kind}), f"{MARKUP}.csv")
    result = run(prepare(table, recipe), Method(algorithm, {"n_clusters": n_clusters}))
    return result, render_report_html(result, names).replace(build_script_bundle(), "")


@pytest.mark.parametrize(
    ("n_rows", "n_features", "n_clusters", "algorithm"),
    [
        *((60, 3, 3, algorithm) for algorithm in ALGORITHMS),
        *((*shape, "tkmeans") for shape in [(3, 2, 3), (50, 1, 2), (200, 50, 1), (400, 2, 100)]),
    ],
)
def test_report_lists_every_cluster_with_its_size(n_rows, n_features, n_clusters, algorithm):
    result, html = build_report(n_rows, n_features, n_clusters, algorithm)
    table_rows = html.split('<div class="twk-badge"')[1:]
    assert len(table_rows) == n_clusters
    for table_row, size in zip(table_rows, np.bincount(result.model.labels_, minlength=n_clusters), strict=True):
        assert f"<b>{size} row" in table_row


def test_report_says_that_clusters_of_one_gaussian_are_a_segmentation():
    _, html = build_report(400, 3, 3)
    assert "a segmentation, not natural groups" in html
    assert html.count("Stability:") == html.count("Rule:") == 3


def test_report_escapes_user_text_and_omits_raw_rows():
    _, html = build_report(60, 2, 2, names=(MARKUP, "$title"))
    assert MARKUP not in html
    assert "<th>&lt;/script&gt;&lt;i&gt;<td>" in html
    assert "<th>$title<td>" in html
    assert "secret" not in html
