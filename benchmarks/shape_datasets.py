"""Random labeled datasets. Every seed draws new proportions, so that no rule can be tuned to one instance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.stats import ortho_group

from twk.analysis.evaluation.scores import compute_ari
from twk.kernels.arrays import Floats, Ints
from twk.samples.blobs import NOISE


@dataclass(frozen=True)
class Dataset:
    family: str
    X: Floats
    true_labels: Ints
    n_clusters: int


def score_labels(true_labels: Ints, labels: Ints) -> float:
    """The adjusted Rand index on the rows that are not noise."""
    return compute_ari(true_labels[true_labels != NOISE], labels[true_labels != NOISE])


def draw_cluster_sizes(rng: Generator, n_samples: int, k: int | np.integer, max_ratio: float = 3) -> Ints:
    fractions = max_ratio ** rng.random(k)
    return np.maximum(8, n_samples * fractions / fractions.sum()).astype(int)


def to_cartesian(radius: Floats | float, angle: Floats) -> Floats:
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def add_noise(rng: Generator, clusters: list[Floats], width: float) -> list[Floats]:
    return [rows + rng.normal(0, width, rows.shape) for rows in clusters]


def draw_centers(rng: Generator, k: int | np.integer, n_features: int | np.integer, min_distance: float) -> Floats:
    """Draw centers at least `min_distance` apart, each about that far from an earlier one."""
    centers = np.zeros((1, n_features))
    while len(centers) < k:
        step = rng.normal(size=n_features)
        center = rng.choice(centers) + step * min_distance * rng.uniform(1, 1.3) / np.linalg.norm(step)
        if np.linalg.norm(centers - center, axis=1).min() >= min_distance:
            centers = np.vstack([centers, center])
    return centers


def generate_rings(rng: Generator, n_samples: int) -> list[Floats]:
    counts, first = (
        np.sort(draw_cluster_sizes(rng, n_samples, rng.integers(2, 4 + (n_samples > 1500)))),
        rng.choice([0.2, 1]),
    )
    circles = [to_cartesian(float(first + i), rng.uniform(0, 2 * np.pi, count)) for i, count in enumerate(counts)]
    return add_noise(rng, circles, rng.uniform(0.04, 0.17))


def generate_moons(rng: Generator, n_samples: int) -> list[Floats]:
    arcs = [
        to_cartesian(1, rng.uniform(0, np.pi, count))
        for count in draw_cluster_sizes(rng, n_samples, rng.choice([2, 2, 3, 4]))
    ]
    positioned = [
        arc * [1, (-1) ** i] + [(1 if len(arcs) == 2 else 1.3) * i, 0.4 * (i % 2)] for i, arc in enumerate(arcs)
    ]
    return add_noise(rng, positioned, rng.uniform(0.03, 0.13 if len(arcs) == 2 else 0.05))


def generate_spirals(rng: Generator, n_samples: int) -> list[Floats]:
    k, turns = rng.integers(2, 4), rng.uniform(0.7, 1 + min(n_samples / 2000, 1.5))
    parameters = [0.25 + turns * rng.random(n_samples // k) ** 0.6 for _ in range(k)]
    return add_noise(
        rng, [to_cartesian(k * t, 2 * np.pi * (t + i / k)) for i, t in enumerate(parameters)], rng.uniform(0.02, 0.14)
    )


def generate_stripes(rng: Generator, n_samples: int) -> list[Floats]:
    length, wave = rng.uniform(4, 12), rng.choice([0, 0.7])
    parameters = [rng.uniform(0, length, count) for count in draw_cluster_sizes(rng, n_samples, rng.integers(2, 6))]
    return add_noise(rng, [np.c_[t, i + wave * np.sin(t)] for i, t in enumerate(parameters)], rng.uniform(0.04, 0.17))


def generate_chains(rng: Generator, n_samples: int) -> list[Floats]:
    """Interlocked rings in three columns."""
    circles = [
        to_cartesian(1, rng.uniform(0, 2 * np.pi, count))
        for count in draw_cluster_sizes(rng, n_samples, rng.integers(2, 5))
    ]
    links = [np.insert(circle, 1 + i % 2, 0, axis=1) + np.array([1.35 * i, 0, 0]) for i, circle in enumerate(circles)]
    return add_noise(rng, links, rng.uniform(0.03, 0.11))


def draw_shape(rng: Generator, n_samples: int) -> Floats:
    """A disc, a bar, an arc or a sine band, sampled uniformly."""
    t, across, size = rng.random(n_samples), rng.random(n_samples), rng.uniform(0.4, 2.5)
    rows = [
        to_cartesian(0.6 * np.sqrt(across), 2 * np.pi * t),
        np.c_[2 * t - 1, across * rng.uniform(0.1, 1)],
        to_cartesian(1 + across * rng.uniform(0.05, 0.4), min(rng.uniform(2, 8), 2 * np.pi) * t),
        np.c_[3 * t - 1.5, 0.5 * np.sin(rng.uniform(3, 10) * t) + 0.3 * across],
    ][rng.integers(4)]
    return size * rows @ ortho_group.rvs(2, random_state=rng)


def generate_scenes(rng: Generator, n_samples: int) -> list[Floats]:
    """Shapes of unequal size and density, each translated until it just clears the others."""
    min_distance = rng.uniform(1, 2) * max(0.1, 8 / np.sqrt(n_samples))
    first, *others = (
        draw_shape(rng, count)
        for count in draw_cluster_sizes(rng, n_samples, rng.integers(3, 6 + 4 * (n_samples > 1500)), max_ratio=8)
    )
    positioned = [first]
    for rows in others:
        occupied, step = (
            KDTree(np.vstack([other[:1500] for other in positioned])),
            to_cartesian(0.05, rng.uniform(0, 7, 1)),
        )
        shift = np.zeros((1, 2))
        while occupied.query(rows[:500] + shift, distance_upper_bound=min_distance)[0].min() < min_distance:
            shift = shift + step
        positioned.append(rows + shift)
    return positioned


def generate_necked(rng: Generator, n_samples: int) -> list[Floats]:
    """Evenly filled discs that touch, or that a thin bridge joins."""
    discs, radii, centers = [], rng.uniform(0.5, 1.6, rng.integers(2, 7)), np.zeros((1, 2))
    while len(centers) < len(radii):
        contact_distances = radii[: len(centers)] + radii[len(centers)]
        neighbor = rng.integers(len(centers))
        center = centers[neighbor] + to_cartesian(
            contact_distances[neighbor] * rng.uniform(0.98, 1.25), rng.uniform(0, 7, 1)
        )
        if (np.linalg.norm(centers - center, axis=1) >= 0.98 * contact_distances).all():
            centers = np.vstack([centers, center])
    for center, radius, count in zip(centers, radii, (n_samples * radii**2 / (radii @ radii)).astype(int), strict=True):
        discs.append(center + to_cartesian(radius * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)))
    bridge = centers[1] * rng.uniform(0, 1, (n_samples // 40, 1))
    first = np.linalg.norm(bridge, axis=1) / radii[0] < np.linalg.norm(bridge - centers[1], axis=1) / radii[1]
    return add_noise(
        rng, [np.vstack([discs[0], bridge[first]]), np.vstack([discs[1], bridge[~first]]), *discs[2:]], 0.03
    )


def generate_nested(rng: Generator, n_samples: int) -> list[Floats]:
    """Tight blobs inside a sparse shell, which may be open."""
    k, n_features = rng.integers(1, 4), rng.choice([2, 2, 3])
    outer, *inner = draw_cluster_sizes(rng, n_samples, k + 1)
    centers = draw_centers(rng, k, n_features, rng.uniform(4.5, 8))
    centers -= centers.mean(axis=0)
    shell = rng.normal(size=(outer, n_features))
    shell[:, 0] = np.abs(shell[:, 0]) if rng.random() < 0.4 else shell[:, 0]
    width = rng.uniform(0.3, 1.5)
    radius = np.linalg.norm(centers, axis=1).max() + rng.uniform(3, 6) + 2 * width
    shell *= rng.normal(radius, width, (outer, 1)) / np.linalg.norm(shell, axis=1, keepdims=True)
    return [shell, *(rng.normal(c, 1, (count, n_features)) for c, count in zip(centers, inner, strict=True))]


def generate_satellites(rng: Generator, n_samples: int) -> list[Floats]:
    """One or two large shapes, and a few tiny clusters far from them."""
    large = [draw_shape(rng, n_samples // 2) + np.array([8 * i, 0]) for i in range(rng.integers(1, 3))]
    k, centroid = rng.integers(1, 5), np.vstack(large).mean(axis=0)
    radius = np.linalg.norm(np.vstack(large) - centroid, axis=1).max() * rng.uniform(1.4, 2.5, k)
    centers = centroid + to_cartesian(radius, rng.uniform(0, 7) + 2 * np.pi * np.arange(k) / k)
    return large + [rng.normal(center, 0.1, (rng.integers(4, 8 + n_samples // 50), 2)) for center in centers]


def generate_elongated(rng: Generator, n_samples: int) -> list[Floats]:
    k, n_features = rng.integers(2, 7), rng.choice([2, 2, 3, 6])
    is_tied = rng.random() < 0.5
    transforms = [
        ortho_group.rvs(n_features, random_state=rng)
        * rng.permutation(np.geomspace(0.3, rng.uniform(1, 3.5), n_features))[:, None]
        for _ in range(k)
    ]
    centers = draw_centers(rng, k, n_features, rng.uniform(4, 6) if is_tied else rng.uniform(2, 6))
    if is_tied:
        centers, transforms = centers @ transforms[0], [transforms[0]] * k
    return [
        c + rng.normal(size=(count, n_features)) @ m
        for c, m, count in zip(centers, transforms, draw_cluster_sizes(rng, n_samples, k), strict=True)
    ]


def generate_unequal(rng: Generator, n_samples: int) -> list[Floats]:
    k, n_features = rng.integers(3, 8), rng.choice([1, 2, 2, 2, 3, 10, 64])
    groups = zip(
        draw_centers(rng, k, n_features, rng.uniform(5, 8)),
        draw_cluster_sizes(rng, n_samples, k, max_ratio=25),
        strict=True,
    )
    return [rng.normal(center, 2 ** rng.uniform(-1.5, 0.7), (count, n_features)) for center, count in groups]


def generate_overlapping(rng: Generator, n_samples: int) -> list[Floats]:
    k, n_features = rng.integers(2, min(20, n_samples // 50)), rng.choice([1, 2, 2, 2, 2, 5, 30])
    groups = zip(
        draw_centers(rng, k, n_features, rng.uniform(2.8, 4.5)),
        draw_cluster_sizes(rng, n_samples, k, max_ratio=2),
        strict=True,
    )
    return [rng.normal(center, 1, (count, n_features)) for center, count in groups]


def generate_wide(rng: Generator, n_samples: int) -> list[Floats]:
    """Many blobs of unequal variance, which differ in more directions than a grid has axes."""
    k, n_features = rng.integers(4, max(5, min(25, n_samples // 60))), rng.choice([12, 24, 64])
    scale = rng.uniform(4, 8) / np.sqrt(2 * n_features)
    return [
        rng.normal(rng.normal(0, scale, n_features), rng.uniform(0.7, 1.3), (count, n_features))
        for count in draw_cluster_sizes(rng, n_samples, k)
    ]


def generate_skewed(rng: Generator, n_samples: int) -> list[Floats]:
    """Correlated, skewed features with heavy tails."""
    k, n_features = rng.integers(2, 6), rng.choice([4, 8, 16, 64])
    mixing = rng.normal(size=(4, n_features)) / 2
    groups = zip(draw_centers(rng, k, 4, rng.uniform(3, 6)), draw_cluster_sizes(rng, n_samples, k), strict=True)
    latent = [(center + rng.standard_t(6, (count, 4))) @ mixing for center, count in groups]
    return [np.exp(rows / 8) for rows in add_noise(rng, latent, 0.5)]


FAMILIES: tuple[Callable[[Generator, int], list[Floats]], ...] = (
    generate_rings,
    generate_moons,
    generate_spirals,
    generate_stripes,
    generate_chains,
    generate_scenes,
    generate_necked,
    generate_nested,
    generate_satellites,
    generate_elongated,
    generate_unequal,
    generate_overlapping,
    generate_skewed,
    generate_wide,
)


def generate_dataset(family: Callable[[Generator, int], list[Floats]], n_rows: int, rng: Generator) -> Dataset:
    """Draw one dataset. Some get uniform noise, a distant group of outliers, or a rotation into up to 30 features."""
    clusters = family(rng, n_rows)
    X = np.vstack(clusters)
    true_labels = np.repeat(np.arange(len(clusters)), [len(rows) for rows in clusters])
    if rng.random() < 1 / 3:
        pad = 0.15 * np.ptp(X, axis=0)
        noise = rng.uniform(
            X.min(axis=0) - pad, X.max(axis=0) + pad, (int(n_rows * rng.uniform(0.02, 0.25)), X.shape[1])
        )
        X, true_labels = np.vstack([X, noise]), np.r_[true_labels, np.full(len(noise), NOISE)]
    if X.shape[1] <= 3 and rng.random() < 1 / 5:
        X = X @ ortho_group.rvs(rng.integers(4, 31), random_state=rng)[: X.shape[1]]
        X += rng.normal(0, 0.02, X.shape)
    if family is not generate_satellites and rng.random() < 1 / 6:
        outliers = rng.normal(X.mean(axis=0), X.std(axis=0) / 5, (rng.integers(2, 8), X.shape[1]))
        outliers += rng.choice([-1, 1], X.shape[1]) * np.ptp(X, axis=0) * rng.uniform(0.6, 2)
        X, true_labels = np.vstack([X, outliers]), np.r_[true_labels, np.full(len(outliers), NOISE)]
    order = rng.permutation(len(X))
    return Dataset(family.__name__.removeprefix("generate_"), X[order], true_labels[order], len(clusters))


def generate_datasets(seed: int, dataset_count: int, min_rows: int = 200, max_rows: int = 10_000) -> Iterator[Dataset]:
    """Yield `dataset_count` datasets of every family, with sizes spread evenly on a log scale."""
    for family_index, family in enumerate(FAMILIES):
        for dataset_index, n_rows in enumerate(np.geomspace(min_rows, max_rows, dataset_count).astype(int)):
            yield generate_dataset(family, n_rows, np.random.default_rng([seed, family_index, dataset_index]))
