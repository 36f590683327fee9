"""The names that released documentation shows keep their paths and signatures.

Parameters may be added if they have defaults, so that every released call stays valid.
"""

import inspect
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from importlib.resources import files
from pkgutil import resolve_name

import numpy as np
import pytest

import twk
from twk.algorithms.card import Card, Parameter
from twk.algorithms.row_base import MAX_ITER, TOL, NearestCentre, Round, RowClusterer
from twk.algorithms.row_starts import spread_start
from twk.catalog import ALGORITHMS
from twk.stages.lloyd import nearest
from twk.stages.starts import usual_spins
from twk.steps.step import Step

X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)

ALGORITHM_NAMES = {
    "tkmeans": "TKMeans",
    "shape": "ShapeTKMeans",
    "tolerance": "ToleranceKMeans",
    "kmeans++": "KMeansPlusPlus",
    "kmeans": "KMeans",
    "kmedoids": "KMedoids",
    "zkmeans": "ZKMeans",
    "zkmedoids": "ZKMedoids",
    "twkm": "TWKM",
    "gridkmeans": "GridKMeans",
    "fuzzy": "FuzzyCMeans",
}
SIGNATURES = {
    "twk:FuzzyCMeans": (
        "n_clusters=8, *, fuzzifier=2.0, n_init=10, init=None, tol=0.001, max_iter=100, random_state=0, "
        "keep_steps=False"
    ),
    "twk:GridKMeans": ("n_clusters=8, *, grid_size='auto', radius=1.0, keep_steps=False"),
    "twk:KMeans": ("n_clusters=8, *, init=None, tol=0.001, max_iter=300, random_state=0, keep_steps=False"),
    "twk:KMeansPlusPlus": (
        "n_clusters=8, *, n_init=10, spins='auto', init=None, tol=0.001, max_iter=300, random_state=0, keep_steps=False"
    ),
    "twk:KMedoids": ("n_clusters=8, *, init=None, max_iter=100, random_state=0, keep_steps=False"),
    "twk:ShapeTKMeans": ("n_clusters=8, *, density='auto', grid_size='auto', keep_steps=False"),
    "twk:TKMeans": (
        "n_clusters=8, *, density='auto', grid_size='auto', settings='default', roulette='best', init=None, "
        "random_state=0, keep_steps=False"
    ),
    "twk:ToleranceKMeans": (
        "n_clusters=8, *, beta=0.02, alpha=0.1, metric='euclidean', metrics=('euclidean', 'manhattan', "
        "'chebyshev'), power=3.0, update='batch', uncertain='nearest', n_init=10, init=None, tol=0.001, "
        "max_iter=100, random_state=0, keep_steps=False"
    ),
    "twk:TWKM": (
        "n_clusters=8, *, eps1=0.2, eps2=1.0, init=None, tol=0.001, max_iter=100, random_state=0, keep_steps=False"
    ),
    "twk:ZKMeans": ("n_clusters=8, *, radius=1.0, tol=0.001, max_iter=300, keep_steps=False"),
    "twk:ZKMedoids": ("n_clusters=8, *, radius=1.0, max_iter=100, keep_steps=False"),
    "twk:Stream": "open_chunks",
    "twk:TKMeans.published": "n_clusters=8, density='auto', **others",
    "twk:TKMeans.fit": "self, X, y=None, *, grid=None",
    "twk:TKMeans.make_grid": "self, X",
    "twk:TKMeans.cluster_cells": "self, grid",
    "twk:KMeans.fit": "self, X, y=None",
    "twk:KMeans.predict": "self, X",
    "twk:KMeans.decide": "self, X",
    "twk:KMeans.check_settings": "self",
    "twk:FuzzyCMeans.memberships": "self, X",
    "twk.tables:read_table": "source, name=None, dialect=None, progress=None",
    "twk.tables:default_recipe": "table",
    "twk.tables:prepare": "table, recipe",
    "twk.tables:export": "table, labels, path",
    "twk.tables:Labels": "clusters, regions, rows, names=()",
    "twk.tables:Recipe": "columns, label=None, scaling='standard', missing='fill', as_categories=()",
    "twk.tables:Dialect": "delimiter=None, header=None, decimal=None, encoding=None, sheet=None",
    "twk.tables.saved:load_model": "source, name=None",
    "twk.tables.saved:to_json": "model",
    "twk.tables.saved:SavedModel.label": "self, table",
    "twk.analysis.run:Method": "algorithm, params=None",
    "twk.analysis.run:run": "prepared, method, keep_steps=True",
    "twk.analysis.repeat:saved_model": "run, names=()",
    "twk.analysis.advice:shape_advice": "run",
    "twk.samples.shapes:generate": "shape, n_rows, noise=0.0, seed=0",
    "twk.algorithms.card:Card": "label, summary, citation, parameters=(), chooses_k=False",
    "twk.algorithms.row_starts:spread_start": "X, n_clusters, n_starts, spins, random_state",
    "twk.algorithms.row_base:RowClusterer._start": "self, X",
    "twk.algorithms.row_base:RowClusterer._rounds": "self, X, centres",
    "twk.algorithms.row_base:Round": "rule, moved, objective, outcome",
    "twk.algorithms.row_base:NearestCentre": "centres",
    "twk.stages.lloyd:nearest": "X, centres",
    "twk.stages.starts:usual_spins": "n_clusters",
}
FACADES = ("twk", "twk.tables")


class MedianCentres(RowClusterer):
    """The released example of a third-party algorithm, unchanged."""

    card = Card("Median centres", "K-means whose centres move to medians.", "An example.", (TOL, MAX_ITER))

    def __init__(self, n_clusters=8, *, tol=1e-3, max_iter=100, keep_steps=False):
        self.n_clusters, self.tol, self.max_iter, self.keep_steps = n_clusters, tol, max_iter, keep_steps

    def _start(self, X):
        return spread_start(X, self.n_clusters, 1, usual_spins(self.n_clusters), 0)

    def _rounds(self, X, centres):
        while True:
            labels, squares = nearest(X, centres)
            moved = np.array([np.median(X[labels == k], axis=0) for k in range(len(centres))])
            yield Round(NearestCentre(centres), moved, squares.sum(), "each centre moves to its rows' median")
            centres = moved


@pytest.mark.parametrize("path", SIGNATURES)
def test_signature_accepts_released_calls(path):
    expected = inspect.signature(eval(f"lambda {SIGNATURES[path]}: None")).parameters
    actual = inspect.signature(resolve_name(path)).parameters
    for index, (name, parameter) in enumerate(expected.items()):
        assert (actual[name].kind, actual[name].default) == (parameter.kind, parameter.default)
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            assert list(actual).index(name) == index
    for name in actual.keys() - expected.keys():
        assert actual[name].default is not inspect.Parameter.empty


@pytest.mark.parametrize("path", [*SIGNATURES, "twk:InputError"])
def test_name_is_definition_and_not_alias(path):
    module_name, qualified_name = path.split(":")
    name = qualified_name.split(".")[0]
    definition = getattr(import_module(module_name), name)
    assert definition.__name__ == name
    if module_name in FACADES:
        assert definition.__module__.startswith(f"{module_name}.")
    else:
        assert definition.__module__ == module_name


def test_released_constants_and_step_fields():
    assert isinstance(MAX_ITER, Parameter) and MAX_ITER.name == "max_iter"
    assert isinstance(TOL, Parameter) and TOL.name == "tol"
    assert issubclass(twk.InputError, ValueError)
    assert {"stage", "grid", "rows", "centres", "contest"} <= {field.name for field in fields(Step)}


@pytest.mark.parametrize(("key", "name"), ALGORITHM_NAMES.items())
def test_estimator_has_catalog_key_and_documented_attributes(key, name):
    assert ALGORITHMS[key] is getattr(twk, name)
    model = ALGORITHMS[key](3, keep_steps=True).fit(X)
    attributes = ["labels_", "regions_", "cluster_centers_", "n_clusters_", "n_iter_", "steps_"]
    if hasattr(model, "make_grid"):
        attributes += ["density_", "grid_size_", "grid_"]
    assert all(hasattr(model, attribute) for attribute in attributes)
    assert all(isinstance(step.note, str) for step in model.steps_)
    for documented_name in (*attributes, *model.get_params()):
        assert f"\n{documented_name} : " in inspect.getdoc(model)


def test_k_evidence_has_released_fields():
    evidence = twk.TKMeans("auto").fit(X).k_evidence_
    assert all(hasattr(evidence, name) for name in ("ks", "scores", "separations", "best", "clear", "note"))


def test_released_subclass_example_fits():
    model = MedianCentres(3, keep_steps=True).fit(X)
    assert np.bincount(model.labels_).tolist() == [30, 30, 30]
    assert "Iteration 1: each centre moves to its rows' median." in [step.note for step in model.steps_]


def test_package_is_typed_and_exports_released_names():
    assert {*ALGORITHM_NAMES.values(), "Stream", "InputError"} <= set(twk.__all__)
    assert files("twk").joinpath("py.typed").is_file()


def test_import_loads_no_dependency():
    script = "import sys, twk; twk.__version__; assert not {'numpy', 'numba', 'sklearn'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=str(files("twk").parent))
