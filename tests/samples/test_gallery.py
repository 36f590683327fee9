import pytest

from twk.samples.gallery import GALLERY, GeneratorParams, build_generated_sample, find_sample
from twk.tables import prepare


@pytest.mark.parametrize("name", [name for name in GALLERY if name != "million"])
def test_sample_has_one_class_per_cluster_and_excludes_label_from_features(name):
    sample = GALLERY[name]
    table = sample.load_table()
    prepared = prepare(table, sample.build_recipe(table))
    assert len(prepared.class_names) == sample.n_clusters
    assert sample.label not in prepared.recipe.columns
    assert (prepared.recipe.scaling == "none") == (sample.generator_params is not None)


def test_generated_sample_round_trips_through_its_name():
    sample = build_generated_sample(GeneratorParams("moons", 300, 15, seed=4))
    assert sample.name == "moons-300-15-4"
    assert find_sample(sample.name) == sample


@pytest.mark.parametrize("name", ["", "../iris", "cubes-300-0-0", "moons-9999999-0-0", "moons-300-99-0", "moons-1-0-0"])
def test_find_sample_returns_none_for_invalid_name(name):
    assert find_sample(name) is None
