import numpy as np

from twk.analysis.profiles.column_profiles import build_categorical_profile, build_numeric_profile
from twk.figures import palette
from twk.figures.profiles import plot_column_profile, plot_contingency_heatmap, plot_profile_heatmap

PAY = build_numeric_profile("pay", True, [np.array([10.0, 20, 30]), np.array([50.0, 60, 1000])])
TOWN = build_categorical_profile("<b>town</b>", False, np.array([[3.0, 0], [1, 2]]), ("Ayr", "%{x}"))


def test_tile_text_and_color_use_the_same_statistic():
    medians = plot_profile_heatmap([PAY, TOWN], ["a", "b"]).data[0]
    means = plot_profile_heatmap([PAY, TOWN], ["a", "b"], use_means=True).data[0]
    assert list(medians.text[0]) == ["20", "60", "40"]
    assert list(means.text[0]) == ["20", "370", "195"]
    assert medians.z[0][0] == -medians.z[0][1] < medians.z[0][2] == 0
    assert list(medians.text[1]) == [f"&#37;{{x}}<br>{percent}" for percent in ("0%", "67%", "33%")]
    assert medians.z[1][0] < 0 < medians.z[1][1]


def test_non_feature_column_is_starred_and_its_name_is_escaped():
    figure = plot_profile_heatmap([PAY, TOWN], ["a", "b"])
    assert figure.layout.yaxis.ticktext == ("pay", "&lt;b&gt;town&lt;/b&gt; *")


def test_boxes_use_cluster_colors_and_end_with_all_rows():
    boxes = plot_column_profile(PAY, ["same", "same"]).data
    assert [(box.y[0], box.median[0], box.marker.color) for box in boxes] == [
        (0, 20, palette.get_cluster_color(0)),
        (1, 60, palette.get_cluster_color(1)),
        (2, 40, palette.NEUTRAL),
    ]


def test_contingency_heatmap_is_normalized_by_class():
    heatmap = plot_contingency_heatmap(np.array([[3.0, 1], [0, 0]]), ["u", "v"], ["a", "b"]).data[0]
    assert heatmap.z.tolist() == [[0.75, 0.25], [0, 0]]
