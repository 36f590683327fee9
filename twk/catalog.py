"""The estimator classes, by the key that commands, URLs and saved models use. Each has its metadata in `card`."""

from twk.algorithms.base import SteppedClusterer
from twk.algorithms.fuzzy import FuzzyCMeans
from twk.algorithms.gridkmeans import GridKMeans
from twk.algorithms.kmeans import KMeans
from twk.algorithms.kmeans_plus_plus import KMeansPlusPlus
from twk.algorithms.kmedoids import KMedoids
from twk.algorithms.shape import ShapeTKMeans
from twk.algorithms.tkmeans import TKMeans
from twk.algorithms.tolerance import ToleranceKMeans
from twk.algorithms.twkm import TWKM
from twk.algorithms.zkmeans import ZKMeans
from twk.algorithms.zkmedoids import ZKMedoids

ALGORITHMS: dict[str, type[SteppedClusterer]] = {
    "tkmeans": TKMeans,
    "shape": ShapeTKMeans,
    "tolerance": ToleranceKMeans,
    "kmeans++": KMeansPlusPlus,
    "kmeans": KMeans,
    "kmedoids": KMedoids,
    "zkmeans": ZKMeans,
    "zkmedoids": ZKMedoids,
    "twkm": TWKM,
    "gridkmeans": GridKMeans,
    "fuzzy": FuzzyCMeans,
}
