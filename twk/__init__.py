"""Three-way K-means clustering, as scikit-learn estimators that can record every step."""

# The imports are lazy because scikit-learn takes over a second to import, which `twk --help` should not wait for.
lazy from twk.algorithms.fuzzy import FuzzyCMeans
lazy from twk.algorithms.gridkmeans import GridKMeans
lazy from twk.algorithms.kmeans import KMeans
lazy from twk.algorithms.kmeans_plus_plus import KMeansPlusPlus
lazy from twk.algorithms.kmedoids import KMedoids
lazy from twk.algorithms.shape import ShapeTKMeans
lazy from twk.algorithms.tkmeans import TKMeans
lazy from twk.algorithms.tolerance import ToleranceKMeans
lazy from twk.algorithms.twkm import TWKM
lazy from twk.algorithms.zkmeans import ZKMeans
lazy from twk.algorithms.zkmedoids import ZKMedoids
lazy from twk.analysis.frames import (
    describe_clusters,
    evaluate_stability,
    profile_clusters,
    score_clusters,
    tabulate_k_evidence,
)
lazy from twk.errors import InputError
lazy from twk.notebook.app import launch_app
lazy from twk.notebook.player import show_steps
lazy from twk.notebook.plots import plot_clusters, plot_profiles
lazy from twk.sources.stream import Stream
lazy from twk.tables.pipeline import TablePreprocessor, load_pipeline, save_pipeline

__version__ = "0.1.0"

__all__ = [
    "TWKM",
    "FuzzyCMeans",
    "GridKMeans",
    "InputError",
    "KMeans",
    "KMeansPlusPlus",
    "KMedoids",
    "ShapeTKMeans",
    "Stream",
    "TKMeans",
    "TablePreprocessor",
    "ToleranceKMeans",
    "ZKMeans",
    "ZKMedoids",
    "describe_clusters",
    "evaluate_stability",
    "launch_app",
    "load_pipeline",
    "plot_clusters",
    "plot_profiles",
    "profile_clusters",
    "save_pipeline",
    "score_clusters",
    "show_steps",
    "tabulate_k_evidence",
]
