import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import euclidean_distances, haversine_distances

from benchmarks.table_datasets import generate_customers, generate_size_tiers
from tests.tables.preprocessing.test_preprocessing import prepare_frame
from twk import TKMeans
from twk.analysis.repeat import saved_model
from twk.analysis.run import Method, run
from twk.errors import InputError
from twk.steps.regions import EDGE, MISSING_VALUES, OUTLIER
from twk.tables import build_table, default_recipe, prepare, read_table
from twk.tables.labeling import assign_encoded_rows
from twk.tables.preprocessing.histograms import compute_histograms
from twk.tables.preprocessing.missing_codes import detect_missing_codes
from twk.tables.preprocessing.ordered_answers import order_answers
from twk.tables.saved import load_model, to_json

GROUPS = np.arange(600) % 3
AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")


@pytest.fixture
def generator():
    return np.random.default_rng(0)


@pytest.fixture
def groups(generator):
    """Three separate groups. `width` tells all of them apart, and `mass` only the last."""
    centers = np.array([[20, 50], [40, 50], [60, 70]])
    return pd.DataFrame(centers[GROUPS] + generator.normal(size=(600, 2)), columns=["width", "mass"])


def get_transforms(prepared):
    return [decision.transform for decision in prepared.decisions.values()]


def score_clusters(true_labels, X):
    return adjusted_rand_score(true_labels, KMeans(3, n_init=5, random_state=0).fit_predict(X))


@pytest.mark.parametrize(
    ("generate_values", "expected"),
    [
        (lambda generator: generator.lognormal(3, 1, 500), "log"),
        (lambda generator: generator.lognormal(3, 1, 500) * (generator.random(500) < 0.3), "log"),
        (lambda generator: generator.normal(100, 10, 500), "linear"),
        (lambda generator: generator.uniform(0, 1, 500), "linear"),
        (lambda generator: np.append(generator.normal(100, 10, 499), 999_999), "linear"),
        (lambda generator: np.repeat([10, 50, 70], [440, 30, 30]) + generator.normal(0, 2, 500), "linear"),
        (lambda generator: generator.integers(1, 6, 500), "ordered"),
        (lambda generator: generator.choice([20, 21, 22, 30, 31, 32], 500), "linear"),
        (lambda generator: generator.integers(0, 2, 500), "categories"),
    ],
)
def test_transform_follows_distribution(generator, generate_values, expected):
    assert get_transforms(prepare_frame({"value": generate_values(generator)})) == [expected]


@pytest.mark.parametrize("row_count", [20, 50])
def test_size_tiers_are_separated(row_count):
    for seed in range(10):
        frame, tiers = generate_size_tiers(row_count, seed)
        assert score_clusters(tiers, prepare_frame(frame).X) == 1


def test_zeros_stay_next_to_small_amounts(generator):
    amounts = np.sort(generator.lognormal(5, 1, 500) * (generator.random(500) < 0.5))
    assert np.diff(prepare_frame({"amount": amounts}).X[:, 0])[amounts[:-1] == 0].max() < 0.25


def test_numbered_block_shares_one_scale(generator):
    values = generator.normal(size=(200, 20)) * np.repeat([1, 0.01], [16, 4])
    prepared = prepare_frame(pd.DataFrame(values).add_prefix("pixel"))
    assert np.ptp(prepared.X.std(axis=0) / values.std(axis=0)) < 1e-9
    assert get_transforms(prepare_frame({"x1": values[:, 0], "x2": values[:, -1]})) == ["linear", "linear"]


def test_independent_discrete_columns_change_nothing(groups, generator):
    unrelated = {
        "city": generator.choice(list("abcd"), 600),
        "channel": generator.integers(1, 4, 600),
        "rating": generator.integers(1, 6, 600),
        "flag": (generator.random(600) < 0.02).astype(int),
    }
    prepared = prepare_frame(groups.assign(**unrelated))
    np.testing.assert_array_equal(prepared.X, prepare_frame(groups).X)
    assert [prepared.decisions[name].weight for name in unrelated] == [0] * 4
    assert prepare_frame(groups.assign(**unrelated), as_categories=("channel",)).decisions["channel"].weight == 1


@pytest.mark.parametrize("segment_count", [3, 6])
def test_dependent_category_does_not_split_segments(segment_count):
    prepared = prepare_frame(generate_customers(1500, segment_count, seed=7)[0])
    assert 0 < prepared.decisions["plan"].weight < 0.5
    assert TKMeans("auto").fit(prepared.X).n_clusters_ == segment_count


@pytest.mark.parametrize("has_number", [False, True])
def test_text_answers_are_clustered_in_their_order(generator, has_number):
    ranks = np.array([[0, 0, 3, 3], [3, 3, 0, 0], [0, 3, 3, 0]])[GROUPS] + generator.integers(2, size=(600, 4))
    ranks[:5] = 2
    frame = pd.DataFrame(np.array(AGREEMENT)[ranks], columns=list("abcd"))
    prepared = prepare_frame(frame.assign(age=generator.integers(18, 70, 600)) if has_number else frame)
    assert prepared.decisions["a"].levels == AGREEMENT
    assert np.corrcoef(prepared.X[:, 0], ranks[:, 0])[0, 1] == pytest.approx(1)
    assert score_clusters(GROUPS, prepared.X) > 0.95


@pytest.mark.parametrize(
    "levels",
    [
        ("Very dissatisfied", "Somewhat dissatisfied", "Neither", "Satisfied"),
        ("never", "Rarely", "Often", "ALWAYS"),
        ("Under 18", "18-24", "25–34", "100+"),
        ("<5", "5", ">5"),
        ("low", "medium", "very_high"),
        ("2 - poor", "3 - fine", "10 - best"),
    ],
)
def test_answers_are_ordered_without_non_answers(levels):
    assert order_answers(sorted([*levels, "Don't know"])) == levels
    assert order_answers([*levels, "Paris"]) == ()


@pytest.mark.parametrize(
    ("values", "extra_values", "expected"),
    [
        (range(20, 80), [-99] * 3, (-99,)),
        (range(0, 90_000, 500), [-99] * 3, (-99,)),
        (range(-5, 45), [-200] * 9, (-200,)),
        (range(20, 80), [9998, 9998, 9999, 9999], (9998, 9999)),
        (range(0, 800), [-1] * 300, (-1,)),
        ([1, 2, 3, 4, 5] * 9, [99] * 3, (99,)),
        (range(500, 600), [0] * 50, ()),
        (range(20, 80), [9999], ()),
        (range(0, 99), [99] * 20, ()),
        ([0, 1, 2] * 9, [-1] * 9, ()),
        ([9, 19] * 9, [99] * 9, ()),
    ],
)
def test_missing_codes_are_detected(values, extra_values, expected):
    assert detect_missing_codes(np.sort([*values, *extra_values]).astype(float)) == expected


def test_missing_code_is_reported_and_can_be_overridden(groups):
    groups.loc[:9, "mass"] = -99
    prepared = prepare_frame(groups)
    assert "-99 in “mass”" in prepared.notes[0] and np.isnan(prepared.get_numbers("mass")).sum() == 10
    assert score_clusters(GROUPS, prepared.X) == 1
    assert prepare_frame(groups, missing_codes={"mass": ()}).notes == ()


def test_incomplete_row_is_assigned_on_its_other_columns(groups):
    groups.loc[:29, "mass"] = np.nan
    groups.loc[30:59, "width"] = np.nan
    prepared = prepare_frame(groups)
    model = TKMeans(3).fit(prepared.X)
    assignment = assign_encoded_rows(model.rule_, prepared.preprocessor, prepared.X, prepared.incomplete)
    is_undetermined = groups.width.isna().to_numpy() & (GROUPS < 2)
    assert adjusted_rand_score(GROUPS[~is_undetermined], assignment.labels[~is_undetermined]) == 1
    np.testing.assert_array_equal(assignment.reasons == MISSING_VALUES, is_undetermined)
    assert (assignment.regions[is_undetermined] == EDGE).all()
    assert assignment.confidence[is_undetermined].max() < 0.9 < assignment.confidence[:30].min()


def test_saved_model_completes_missing_values_and_unknown_categories(groups):
    frame = groups.assign(kind=np.array(list("abc"))[GROUPS])
    result = run(prepare_frame(frame), Method("tkmeans", {"n_clusters": 3}))
    model = load_model(to_json(saved_model(result)))
    labels, notes = model.label(build_table(frame.assign(kind="new", mass=np.nan)))
    np.testing.assert_array_equal(labels.clusters, result.model.labels_)
    assert (labels.regions == OUTLIER).mean() < 0.02 and "unknown category" in notes[-1]


def test_coordinates_have_distances_of_sphere(generator):
    degrees = np.column_stack([generator.uniform(-60, 60, 50), (generator.uniform(120, 240, 50) + 180) % 360 - 180])
    prepared = prepare_frame(pd.DataFrame(degrees, columns=["pickup_lat", "pickup_lng"]))
    sphere = prepared.preprocessor.sphere
    chords = 2 * np.sin(haversine_distances(np.radians(degrees)) / 2)
    np.testing.assert_allclose(euclidean_distances(prepared.X) * sphere.scale, chords, atol=1e-7)
    np.testing.assert_allclose(np.column_stack(sphere.to_degrees(prepared.X)), degrees)


def test_list_column_is_one_block_with_one_scale(generator):
    vectors = (np.eye(3, 9)[GROUPS] + generator.normal(0, 0.05, (600, 9))).astype(np.float32)
    frame = pd.DataFrame({"embedding": [*vectors[:-1], None], "width": GROUPS + generator.normal(0, 0.1, 600)})
    result = run(prepare_frame(frame), Method("tkmeans", {"n_clusters": 3}))
    assert np.ptp(result.prepared.X[:-1, :9] / vectors[:-1]) < 1e-6
    model = load_model(to_json(saved_model(result)))
    assert adjusted_rand_score(GROUPS, model.label(result.prepared.table)[0].clusters) == 1
    with pytest.raises(InputError, match="lists of 9 numbers"):
        model.label(build_table(frame.assign(embedding=list(vectors[:, :4]))))


def test_output_scalers_invert_to_table_units(groups):
    prepared = prepare_frame(groups, transforms={"width": "log"}, weights={"width": 2, "mass": 0.5})
    assert prepared.X.std(axis=0) == pytest.approx([2, 0.5])
    for output, values in zip(prepared.preprocessor.outputs, prepared.X.T, strict=True):
        np.testing.assert_allclose(output.scaler.inverse_transform(values), groups[output.column])


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"w,x\n22.5 lb,1\n67.1 lb,2\n", "is in lb, but the model was fitted on kg"),
        (b"w,x\ntbd,1\ntbd,2\n", "holds text"),
    ],
)
def test_other_unit_or_type_is_rejected(content, expected_message):
    table = read_table(b"w,x\n10.1 kg,1\n30.6 kg,5\n19.5 kg,2\n")
    with pytest.raises(InputError, match=expected_message):
        prepare(table, default_recipe(table)).preprocessor.transform(read_table(content))


def test_histograms_follow_decisions():
    prepared = prepare_frame({"answer": ["Agree"] * 4 + ["Neutral"] * 2 + ["Disagree"] * 2, "n": [1, 2, 2, -99] * 2})
    histograms = compute_histograms(prepared.table, ["answer", "n"], prepared.decisions)
    assert histograms == {"answer": [0.5, 0.5, 1], "n": [0.5, 1]}
