"""The same threshold with stock parts, a `st.slider` and a `st.plotly_chart`. `benchmarks.browser` serves it."""

import streamlit as st

from twk import TKMeans
from twk.figures.palette import list_cluster_colors
from twk.kernels.arrays import Floats
from twk.samples.gallery import GALLERY
from twk.stages.grid.grid import Grid
from twk.stages.selection.grid_size import clamp_density
from twk.steps.regions import CORE
from twk.tables import prepare


@st.cache_resource
def load_grid(name: str) -> tuple[Floats, Grid]:
    sample = GALLERY[name]
    table = sample.load_table()
    X = prepare(table, sample.build_recipe(table)).X
    return X, TKMeans(sample.n_clusters).make_grid(X)


name = st.query_params["data"]
(X, grid), k = load_grid(name), GALLERY[name].n_clusters
density = st.slider("Density", 1, clamp_density(grid, len(X), k))
step = TKMeans(k, density=density).cluster_cells(grid)
assert step.labels is not None and step.regions is not None

# Like the app, it draws the cells, and the rows too when they are few.
opacities = [0.75 if region == CORE else 0.28 for region in step.regions]
cells = {
    "symbol": "square",
    "size": 12,
    "color": [list_cluster_colors(k)[label] for label in step.labels],
    "opacity": opacities,
}
layers = [(grid.means, cells), *([(X, {"size": 2, "color": "grey"})] if len(X) <= 5_000 else [])]
traces = [
    {"type": "scatter", "mode": "markers", "x": points[:, 0], "y": points[:, 1], "marker": marker}
    for points, marker in layers
]
st.plotly_chart({"data": traces, "layout": {"meta": density, "showlegend": False}})
