"""The app's sample datasets: generated ones, and the real tables in `sample_data/`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import override

import pandas as pd

from twk.samples.heart import encode_heart_table
from twk.samples.shapes import SHAPES, generate
from twk.tables import Recipe, Table, build_table, default_recipe, read_table

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
APP_DIRECTORY = _PACKAGE_DIRECTORY / "_app" if (_PACKAGE_DIRECTORY / "_app").is_dir() else _PACKAGE_DIRECTORY.parent
"""Contains `app.py` and `sample_data/`: inside the package when installed from a wheel, else the checkout."""
SAMPLE_DIRECTORY = APP_DIRECTORY / "sample_data"

MIN_GENERATED_ROWS = 100
MAX_GENERATED_ROWS = 1_000_000
MAX_NOISE_PERCENT = 80

_LABEL_COLUMN = "group"
_DECIMALS = 4
_GENERATED_NAME_PATTERN = re.compile(
    r"(?P<shape>[a-z]+)-(?P<n_rows>[0-9]{1,7})-(?P<noise_percent>[0-9]{1,2})-(?P<seed>[0-9]{1,9})"
)


@dataclass(frozen=True)
class GeneratorParams:
    """The arguments of `twk.samples.shapes.generate`, with the noise in percent."""

    shape: str
    n_rows: int
    noise_percent: int = 0
    seed: int = 0

    def generate_table(self) -> Table:
        """Generate a table with the columns x, y and group. Noise rows have no group."""
        X, true_labels = generate(self.shape, self.n_rows, self.noise_percent / 100, self.seed)
        class_names = pd.Index(list(ascii_uppercase[: SHAPES[self.shape].n_clusters]))
        columns = {
            "x": X[:, 0].round(_DECIMALS),
            "y": X[:, 1].round(_DECIMALS),
            _LABEL_COLUMN: pd.Categorical.from_codes(true_labels, class_names),
        }
        return build_table(pd.DataFrame(columns), f"{self.shape}.csv")


@dataclass(frozen=True)
class SampleDataset:
    """A dataset that the app can open by name.

    Attributes
    ----------
    name : str
        Its identifier in URLs.
    title, summary : str
    n_clusters : int
    label : str
        The name of the column of true labels.
    generator_params : GeneratorParams or None
        Absent for a file in `SAMPLE_DIRECTORY`.
    """

    name: str
    title: str
    summary: str
    n_clusters: int
    label: str
    generator_params: GeneratorParams | None = None

    def load_table(self) -> Table:
        """Generate or read the table."""
        if self.generator_params:
            return self.generator_params.generate_table()
        return read_table(SAMPLE_DIRECTORY / f"{self.name}.csv")

    def build_recipe(self, table: Table) -> Recipe:
        """Build the initial recipe for `table`. Generated data is not scaled, since its features share one unit."""
        default = default_recipe(table)
        columns = tuple(name for name in default.columns if name != self.label)
        scaling = "none" if self.generator_params else default.scaling
        return replace(default, columns=columns, label=self.label, scaling=scaling)


class _EncodedHeartDataset(SampleDataset):
    @override
    def load_table(self) -> Table:
        return encode_heart_table(GALLERY["heart"].load_table())


BLOG_HEART = _EncodedHeartDataset(
    "heart-blog", "Heart, as in the blog", "297 patients, with words coded as numbers.", 2, "target"
)
"""Not listed in `GALLERY`; it is opened from the Paper page or a URL."""


def build_generated_sample(params: GeneratorParams) -> SampleDataset:
    """Build a generated dataset whose name encodes `params`, so that `find_sample` can rebuild it."""
    shape = SHAPES[params.shape]
    name = f"{params.shape}-{params.n_rows}-{params.noise_percent}-{params.seed}"
    summary = f"{params.n_rows:,} generated rows, {params.noise_percent}% of them noise."
    return SampleDataset(name, shape.title, summary, shape.n_clusters, _LABEL_COLUMN, params)


def find_sample(name: str) -> SampleDataset | None:
    """Look up a gallery dataset, or decode the name of a generated one.

    Parameters
    ----------
    name : str
        May be untrusted text from a URL.

    Returns
    -------
    SampleDataset or None
        None if `name` is unknown, or encodes parameters that are out of range.
    """
    match = _GENERATED_NAME_PATTERN.fullmatch(name)
    if match is None:
        return BLOG_HEART if name == BLOG_HEART.name else GALLERY.get(name)
    params = GeneratorParams(match["shape"], int(match["n_rows"]), int(match["noise_percent"]), int(match["seed"]))
    is_valid = (
        params.shape in SHAPES
        and MIN_GENERATED_ROWS <= params.n_rows <= MAX_GENERATED_ROWS
        and params.noise_percent <= MAX_NOISE_PERCENT
    )
    return build_generated_sample(params) if is_valid else None


def _build_preset(
    name: str, title: str, summary: str, shape: str, n_rows: int, noise_percent: int = 0
) -> SampleDataset:
    sample = build_generated_sample(GeneratorParams(shape, n_rows, noise_percent))
    return replace(sample, name=name, title=title, summary=summary)


GALLERY = {
    sample.name: sample
    for sample in (
        _build_preset("blobs", "Blobs", "Four round groups whose edges touch.", "blobs", 1000),
        _build_preset(
            "unequal", "Unequal sizes", "One wide group of 900 rows beside three tight ones of 70.", "unequal", 1110
        ),
        _build_preset(
            "noise", "Noise", "Four groups in 30% noise, which drags K-means' centres away.", "blobs", 2000, 30
        ),
        _build_preset("million", "A million rows", "Fifteen touching groups, drawn as a raster.", "many", 1_000_000),
        _build_preset("rings", "Rings", "Three rings with one centre: a case that TK-means loses.", "rings", 2400),
        _build_preset("moons", "Moons", "Two interlocking arcs: a case that TK-means loses.", "moons", 1200),
        _build_preset("spirals", "Spirals", "Two winding arms: a case that TK-means loses.", "spirals", 2400),
        _build_preset("stripes", "Stripes", "Three long, thin groups: a case that TK-means loses.", "stripes", 1500),
        SampleDataset("penguins", "Penguins", "344 penguins of three species, with categories and gaps.", 3, "species"),
        SampleDataset("iris", "Iris", "150 flowers of three species, two of which overlap.", 3, "species"),
        SampleDataset("wine", "Wine", "178 wines of three cultivars, in 13 mixed units.", 3, "cultivar"),
        SampleDataset("heart", "Heart", "303 patients, with and without heart disease.", 2, "diameter narrowing"),
        SampleDataset(
            "newthyroid", "Thyroid", "215 patients: normal, overactive or underactive thyroid.", 3, "diagnosis"
        ),
        SampleDataset("mammographic", "Mammography", "830 breast masses, benign or malignant.", 2, "severity"),
        SampleDataset("bupa", "Liver", "Blood tests of 345 men. The label follows no cluster.", 2, "selector"),
        SampleDataset("tae", "Teaching", "151 ratings of teaching assistants, mostly coded columns.", 3, "rating"),
    )
}
DEFAULT_SAMPLE_NAME = "blobs"
