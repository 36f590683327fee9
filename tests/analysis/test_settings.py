import pytest

from twk.analysis.run import Method, run
from twk.analysis.settings import QUERY_KEYS, decode_method_query, encode_method_query, with_algorithm, with_params
from twk.analysis.starts import list_start_actions, reseed_method, reset_initialization, set_initial_centers
from twk.catalog import ALGORITHMS
from twk.samples.gallery import GALLERY
from twk.steps.step import Stage
from twk.tables import prepare

DEFAULT_METHOD = Method("tkmeans", {"n_clusters": 4})
METHOD_WITH_INIT = Method("tkmeans", {"n_clusters": 2, "density": 3, "init": ((0.1, 1e-7), (2.0, 1e9))})


@pytest.fixture(scope="module")
def iris():
    table = GALLERY["iris"].load_table()
    return prepare(table, GALLERY["iris"].build_recipe(table))


@pytest.mark.parametrize(
    "method",
    [
        METHOD_WITH_INIT,
        Method("tkmeans", {"n_clusters": "auto", "settings": "published", "roulette": "spin", "random_state": 7}),
        Method("tolerance", {"n_clusters": 3, "beta": 0.05, "metrics": ("cosine", "manhattan")}),
    ],
)
def test_query_round_trip(method):
    assert decode_method_query(encode_method_query(method, "vs."), DEFAULT_METHOD, "vs.") == method


@pytest.mark.parametrize("text", ["", "-1", "nan", "1.5", "[[1]]", "{}", "null", "9" * 5000, "[" * 5000, "[[1e999]]"])
def test_invalid_query_values_are_ignored(text):
    query = dict.fromkeys(("algorithm", "k", "density", "grid_size", "settings", "init", "keep_steps"), text)
    assert decode_method_query(query, DEFAULT_METHOD) == DEFAULT_METHOD


def test_init_is_dropped_when_n_clusters_or_roulette_changes():
    assert "init" in with_params(METHOD_WITH_INIT, density=5).params
    assert "init" not in with_params(METHOD_WITH_INIT, n_clusters=3).params
    assert "init" not in with_params(METHOD_WITH_INIT, roulette="spin").params


def test_with_algorithm_keeps_supported_n_clusters():
    assert with_algorithm(METHOD_WITH_INIT, "kmeans") == Method("kmeans", {"n_clusters": 2})
    assert with_algorithm(with_params(DEFAULT_METHOD, n_clusters="auto"), "kmeans").params["n_clusters"] != "auto"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_start_action_runs(iris, algorithm):
    base_run = run(iris, Method(algorithm, {"n_clusters": 3}))
    actions = list_start_actions(base_run)
    assert "reset" not in actions
    if "spin" in actions:
        assert run(iris, reseed_method(base_run.method)).key != base_run.key
    if "place" in actions:
        step_index = [step.stage for step in base_run.steps].index(Stage.SEED) - 1
        method = set_initial_centers(base_run, step_index, [0, 5, 9])
        initial_centers = next(step.centres for step in run(iris, method).steps if step.stage is Stage.SEED)
        assert initial_centers.ravel() == pytest.approx([value for center in method.params["init"] for value in center])
        assert reset_initialization(method) == base_run.method


def test_query_keys_match_released_urls():
    assert encode_method_query(METHOD_WITH_INIT, "vs.") == {
        "vs.algorithm": "tkmeans",
        "vs.k": "2",
        "vs.density": "3",
        "vs.init": "[[0.1,1e-07],[2.0,1000000000.0]]",
    }


def test_query_key_map_names_only_existing_parameters():
    parameter_names = {name for estimator_type in ALGORITHMS.values() for name in estimator_type().get_params()}
    assert QUERY_KEYS.keys() <= parameter_names
