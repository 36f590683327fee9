import json
import zlib
from base64 import b64decode
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from scipy.spatial.distance import cdist

from twk.analysis.projection import project_rows
from twk.analysis.rows import MapRows
from twk.analysis.rows.coloring import RAMP_LEVEL_COUNT, build_coloring
from twk.analysis.run import Method, run
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.figures.axes import to_frame_coordinates
from twk.figures.map_data import build_map_data
from twk.figures.map_queries import answer_query
from twk.figures.palette import get_cluster_color
from twk.samples.shapes import generate
from twk.steps.regions import REASON_NAMES
from twk.tables import Recipe, build_table, prepare
from twk.tables.labeling import assign_encoded_rows


def build_rows(frame, columns, algorithm="tkmeans", n_clusters=2, missing="fill", **options):
    prepared = prepare(build_table(frame), Recipe(columns, scaling="none", missing=missing))
    model = run(prepared, Method(algorithm, {"n_clusters": n_clusters}), keep_steps=False).model
    return MapRows(prepared, project_rows(prepared), model, **options)


def decode_payload(payload):
    data = BytesIO(zlib.decompress(b64decode(payload["arrays"]["bytes"])))
    arrays = [np.frombuffer(data.read(length), dtype.lower()) for dtype, length in payload["arrays"]["parts"]]
    text = json.dumps(payload["result"])
    return json.loads(text, object_hook=lambda item: arrays[item["packed"]] if "packed" in item else item)


def send_query(rows, query_type, **parameters):
    return decode_payload(json.loads(answer_query(rows, {"type": query_type, **parameters})))


def create_shop_frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)).round(3), columns=["size", "age", "rent"])
    frame.loc[100:, "rent"] += 9
    return frame.assign(
        name=[f"Shop {index}" for index in range(200)],
        town=rng.choice(["Ayr", "Bath", "Cork"], 200),
        opened=pd.date_range("2020-01-01", periods=200).astype(str),
    )


@pytest.fixture(scope="module")
def shops():
    frame = create_shop_frame()
    frame.loc[0, "age"] = np.nan  # The row is dropped, so table rows and rows of X differ by one.
    return build_rows(frame, ("size", "age", "rent"), missing="drop")


@pytest.fixture(scope="module")
def large_rows():
    X = np.random.default_rng(1).normal(size=(60_000, 2))
    X[30_000:, 0] += 9
    return build_rows(pd.DataFrame(X, columns=["x", "y"]), ("x", "y"))


def test_raster_has_each_rows_cluster_color_at_its_position(large_rows):
    detail = send_query(large_rows, "detail", x=[0, 1], y=[0, 1], size=[300, 200], color="cluster")
    image = np.asarray(Image.open(BytesIO(b64decode(detail["raster"].split(",")[1]))).convert("RGBA"))
    (left, right), (bottom, top) = detail["viewport"].values()
    for index in (5, 40_000):
        x, y = to_frame_coordinates(large_rows.view, large_rows.view.points[index])
        pixel = image[int((top - y) / (top - bottom) * len(image)), int((x - left) / (right - left) * image.shape[1])]
        assert tuple(pixel[:3]) == ImageColor.getrgb(get_cluster_color(large_rows.labels[index])) and pixel[3] > 0
    assert "60,000 rows" in detail["note"]


def test_zoomed_detail_has_exactly_the_rows_in_view(large_rows):
    detail = send_query(large_rows, "detail", x=[0.2, 0.24], y=[0.5, 0.56], size=[300, 200], color="cluster")
    low, high = np.transpose(list(detail["viewport"].values()))
    positions = to_frame_coordinates(large_rows.view, large_rows.view.points)
    expected = np.flatnonzero(((positions >= low) & (positions <= high)).all(axis=1))
    marks = detail["marks"]
    assert detail["raster"] is None and len(expected) > 100
    assert marks["rows"].tolist() == expected.tolist()
    assert (marks["codes"] == large_rows.model.labels_[expected]).all()
    assert np.allclose(np.transpose(marks["coordinates"]), positions[expected])


@pytest.mark.parametrize("color", ["none", "cluster", "confidence", "column:x"])
@pytest.mark.parametrize("x_range", [[0, 1], [50, 51], [0.5, 0.5]])
def test_every_coloring_handles_full_and_empty_viewports(large_rows, color, x_range):
    detail = send_query(large_rows, "detail", x=x_range, y=[0, 1], size=[200, 100], color=color)
    assert (detail["raster"] is not None) == (x_range == [0, 1])


def test_find_returns_the_row_under_the_pointer(large_rows):
    index = int(large_rows.view.points[:, 1].argmax())
    position = to_frame_coordinates(large_rows.view, large_rows.view.points[index]).tolist()
    assert send_query(large_rows, "find", position=position, radii=[0.01, 0.01])["row"] == index
    assert send_query(large_rows, "find", position=[3, 3], radii=[0.01, 0.01]) is None


def test_inspection_has_the_record_the_deciding_column_and_the_nearest_rows(shops):
    inspection = send_query(shops, "inspect", row=149)
    record, X = inspection["record"], shops.prepared.X
    cluster = shops.model.labels_[149]
    assert record["title"] == "Shop 150" and float(dict(record["fields"])["rent"]) == pytest.approx(X[149, 2])
    assert record["status"][0].startswith(f"Cluster {cluster}, ")
    assert record["status"][1].endswith(f"second: cluster {1 - cluster}")
    assert inspection["attribution"]["fractions"][0][0] == "rent"
    assert [neighbor["row"] for neighbor in inspection["neighbors"]] == cdist(X[[149]], X).argsort()[0, 1:6].tolist()


def test_attribution_of_concentric_clusters_follows_the_radius():
    X = generate("rings", 900)[0]
    rows = build_rows(pd.DataFrame(X, columns=["x", "y"]), ("x", "y"), "shape", n_clusters=3)
    for column, values in zip("xy", X.T, strict=True):
        index = int(np.where(rows.regions == 0, values, -np.inf).argmax())
        assert send_query(rows, "inspect", row=index)["attribution"]["fractions"][0][0] == column


def test_records_agree_with_exported_labels_for_incomplete_rows():
    frame = create_shop_frame()
    frame.loc[[7, 120], "rent"] = np.nan
    rows = build_rows(frame, ("size", "age", "rent"))
    prepared = rows.prepared
    expected = assign_encoded_rows(rows.model.rule_, prepared.preprocessor, prepared.X, prepared.incomplete)
    assert (rows.regions == expected.regions).all()
    assert np.allclose(rows.assign_rows(np.array([120, 3, 7])).confidence, expected.confidence[[120, 3, 7]])
    assert f"edge ({REASON_NAMES[expected.reasons[7]]})" in send_query(rows, "record", row=7)["status"][0]


def test_cluster_numbers_apply_to_labels_centers_and_second_clusters(shops):
    rows = MapRows(shops.prepared, shops.view, shops.model, cluster_numbers=np.array([2, 0]))
    index = int(np.flatnonzero(shops.labels == 0)[0])
    status = send_query(rows, "record", row=index)["status"]
    assert status[0].startswith("Cluster 2") and status[1].endswith("cluster 0")
    centers = build_map_data(shops, url="rows")["centers"]
    assert np.allclose(build_map_data(rows, url="rows")["centers"][::2], centers[::-1])


@pytest.mark.parametrize(
    ("text", "first_title", "match_count"),
    [("shop 19", "Shop 19", 11), ("row 3", "Shop 2", 1), ("Shop 0", None, 0), (".*", None, 0), ("\ud800", None, 0)],
)
def test_search(shops, text, first_title, match_count):
    result = send_query(shops, "search", text=text)
    assert result["matchCount"] == match_count
    assert next((match["title"] for match in result["matches"]), None) == first_title


def test_column_colorings_follow_the_values(shops):
    indices = np.arange(len(shops))
    rent_codes = build_coloring(shops, "column:rent").compute_codes(shops.prepared.X[:, 2].argsort())
    assert (np.diff(rent_codes) >= 0).all() and rent_codes[-1] == RAMP_LEVEL_COUNT - 1
    town = build_coloring(shops, "column:town")
    assert [town.labels[code] for code in town.compute_codes(indices)] == create_shop_frame().town[1:].tolist()
    opened = build_coloring(shops, "column:opened")
    assert opened.labels[0] == "2020-01-01" and (np.diff(opened.compute_codes(indices)) >= 0).all()


@pytest.mark.parametrize(
    "query",
    [
        [],
        {"type": "record", "row": -1},
        {"type": "record", "row": True},
        {"type": "inspect", "row": 199},
        {"type": "find", "position": [0, float("nan")], "radii": [1, 1]},
        {"type": "detail", "x": [0, 1], "y": [0], "size": [9, 9], "color": "cluster"},
        {"type": "detail", "x": [0, 1], "y": [0, 1], "size": [9, 9], "color": "column:absent"},
    ],
)
def test_malformed_query_is_refused(shops, query):
    with pytest.raises(InputError):
        answer_query(shops, query)


def test_embedded_rows_agree_with_queries(shops):
    embedded = decode_payload(build_map_data(shops)["embedded"])
    inspection = send_query(shops, "inspect", row=20)
    assert embedded["titles"][20] == inspection["record"]["title"]
    assert embedded["statuses"][20] == inspection["record"]["status"]
    assert embedded["attributions"][20] == inspection["attribution"]
    assert embedded["neighbors"][100:105].tolist() == [neighbor["row"] for neighbor in inspection["neighbors"]]


def test_embedded_rows_hold_only_the_allowed_columns(shops):
    text = json.dumps(build_map_data(shops, columns=("rent",)))
    assert "rent" in text and not any(value in text for value in ("Shop ", "Bath", "2020-01", "town"))


def test_large_embedded_table_has_a_sample_and_a_raster_of_all_rows(large_rows):
    embedded = decode_payload(build_map_data(large_rows, max_rows=300)["embedded"])
    assert len(embedded["rows"]) <= 300 and "60,000" in embedded["sampleNote"]
    assert embedded["colorings"]["cluster"]["overview"]["raster"].startswith("data:image/png")


@pytest.mark.parametrize("algorithm", ["tkmeans", "kmeans"])
def test_single_cluster_has_no_second_cluster(algorithm):
    rows = build_rows(create_shop_frame(), ("size", "age", "rent"), algorithm, n_clusters=1)
    inspection = send_query(rows, "inspect", row=3)
    assert inspection["record"]["status"][1] == "Confidence 100%"
    assert decode_payload(build_map_data(rows)["embedded"])["attributions"][3] == inspection["attribution"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_has_records_that_agree_with_its_labels(algorithm):
    rows = build_rows(create_shop_frame(), ("size", "age", "rent"), algorithm)
    statuses = decode_payload(build_map_data(rows)["embedded"])["statuses"]
    for status, label, region in zip(statuses, rows.model.labels_, rows.model.regions_, strict=True):
        assert status[0].startswith(f"Cluster {label}, {region}")
