import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles

from twk import ShapeTKMeans, TKMeans
from twk.analysis.run import Method, get_default_grid, run
from twk.errors import InputError
from twk.tables import build_table, default_recipe, prepare


@pytest.fixture(scope="module")
def prepared():
    return prepare_matrix(make_blobs(2000, centers=5, random_state=1)[0])


def test_run_matches_estimator_regardless_of_cached_grids(prepared):
    for params in ({"n_clusters": 5}, {"n_clusters": 20}, {"n_clusters": 5, "density": 9}, {"n_clusters": "auto"}):
        expected = TKMeans(**params).fit(prepared.X)
        np.testing.assert_array_equal(run(prepared, Method("tkmeans", params)).model.labels_, expected.labels_)


def prepare_matrix(X):
    table = build_table(pd.DataFrame(X).add_prefix("x"))
    return prepare(table, default_recipe(table))


@pytest.mark.parametrize("params", [{"n_clusters": "auto"}, {"n_clusters": 3}, {"n_clusters": 3, "grid_size": 30}])
@pytest.mark.parametrize(
    "X",
    [make_circles(1500, noise=0.04, factor=0.4, random_state=0)[0], make_blobs(400, 40, centers=4, random_state=0)[0]],
    ids=["rings", "wide"],
)
def test_shape_run_on_cached_center_grid_matches_estimator(X, params):
    prepared = prepare_matrix(X)
    center_run = run(prepared, Method("tkmeans", {"n_clusters": params["n_clusters"]}))
    model = run(prepared, Method("shape", params)).model
    expected = ShapeTKMeans(**params).fit(prepared.X)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    np.testing.assert_array_equal(model.regions_.codes, expected.regions_.codes)
    if model.n_clusters_ == center_run.model.n_clusters_:
        assert model.grid_.coarse_grid is center_run.model.grid_


def test_default_grid_is_automatic_grid_only_for_selected_k(prepared):
    model = run(prepared, Method("shape", {"n_clusters": "auto"})).model
    assert get_default_grid(prepared, "shape", model.n_clusters_) is model.grid_
    other_grid = get_default_grid(prepared, "shape", model.n_clusters_ + 1)
    expected = ShapeTKMeans(model.n_clusters_ + 1).make_grid(prepared.X)
    np.testing.assert_array_equal(other_grid.coarse_grid.means, expected.coarse_grid.means)


def test_density_change_reuses_grid(prepared):
    first, denser, finer = (
        run(prepared, Method("tkmeans", {"n_clusters": 5, **params}))
        for params in ({}, {"density": 9}, {"grid_size": 50})
    )
    assert first.model.grid_ is denser.model.grid_ is not finer.model.grid_
    assert len({first.key, denser.key, finer.key}) == 3


def test_methods_are_equal_by_value():
    method = Method("tkmeans", {"init": np.eye(2), "n_clusters": np.int64(2)})
    assert {method} == {Method("tkmeans", {"n_clusters": 2, "init": [[1, 0], [0, 1]]})}
    assert method.drop_initial_centers() == Method("tkmeans", {"n_clusters": 2})


def test_unknown_name_error_lists_valid_names():
    with pytest.raises(InputError, match="algorithm must be one of 'tkmeans'"):
        Method("dbscan").build_estimator()
    with pytest.raises(InputError, match=r"no parameter 'eps'; valid parameters are .*density"):
        Method("tkmeans", {"eps": 1}).build_estimator()


def test_mapping_parameter_value_raises_input_error(prepared):
    with pytest.raises(InputError, match="grid_size"):
        run(prepared, Method("tkmeans", {"grid_size": {"a": [1]}}))


def test_grid_cache_does_not_keep_prepared_data_alive(prepared):
    temporary = prepare(prepared.table, prepared.recipe)
    run(temporary, Method("tkmeans", {"n_clusters": 5}))
    reference = weakref.ref(temporary)
    del temporary
    gc.collect()
    assert reference() is None
