"""The input of the tuner. The string keys are those of twk/frontend/tuning/types.js."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from twk.algorithms.grid_base import MIN_CONFIDENCE
from twk.analysis.projection import ProjectedView
from twk.analysis.rows import MapRows
from twk.analysis.run import Run
from twk.analysis.run import run as run_method
from twk.analysis.tuning.doubt import MIN_CONFIDENCE_VALUES, SampleDoubt
from twk.analysis.tuning.result import TuningResult, compute_tuning
from twk.analysis.tuning.sliders import SliderSpec, ThresholdLevels, compute_threshold_levels
from twk.analysis.tuning.trials import Trial, TrialRunner, drop_tunable_params
from twk.figures.map_data import build_map_data
from twk.figures.packing import ArrayPool
from twk.figures.scene import build_scene
from twk.figures.units import pack_points
from twk.steps.regions import CORE, OUTLIER
from twk.steps.step import Step

TUNER_MODULE = "tuning/mount.js"

type Variant = tuple[Mapping[str, Any], Step, SampleDoubt | None]
"""The settings of one clustering, its step, and its doubt if that is to be shown."""


def build_tuner_data(tuning: TuningResult, view: ProjectedView) -> dict[str, Any]:
    """Build the `TunerData` of `tuning`, without its "map"."""
    levels = compute_threshold_levels(tuning.runner, tuning.step)
    settings = {
        slider.parameter.name: slider.value for slider in tuning.sliders if slider.parameter is not MIN_CONFIDENCE
    }
    return {
        "sliders": [_encode_slider(slider) for slider in tuning.sliders],
        "levels": levels and _encode_levels(levels),
        "variants": encode_variants(tuning, view, [(settings, tuning.step, tuning.doubt)]),
    }


def build_static_tuner_data(
    run: Run, view: ProjectedView, *, max_stops: int = 24, **map_options: Any
) -> dict[str, Any]:
    """Build a self-contained `TunerData`, with a clustering for each value of the density slider.

    Parameters
    ----------
    run : Run
        Of an algorithm with a `density`.
    view : ProjectedView
    max_stops : int, default=24
        The maximum number of densities, besides the current and the automatic one.
    **map_options
        The keyword arguments of `build_map_data`.

    Returns
    -------
    dict
        Its sliders are the density and, if the algorithm has it, `min_confidence`.
    """
    base_method = drop_tunable_params(run.method)
    runner = TrialRunner(run if base_method == run.method else run_method(run.prepared, base_method))
    tuning = compute_tuning(runner, run.method, lambda _: run)
    data = build_tuner_data(tuning, view)
    sliders = {slider["name"]: slider for slider in data["sliders"] if slider["name"] != "grid_size"}
    density_slider = sliders["density"]
    candidates = density_slider["values"]
    indices = np.linspace(0, len(candidates) - 1, max_stops).round().astype(int)
    densities = {density_slider["value"], density_slider["default"], *(candidates[index] for index in indices)}
    all_settings = [tuning.settings | {"density": density} for density in sorted(densities)]
    variants = list_variants(all_settings, [runner.run_trial(settings) for settings in all_settings])
    density_slider["values"] = sorted({density_slider["value"], *(settings["density"] for settings, *_ in variants)})
    return data | {
        "sliders": list(sliders.values()),
        "precomputed": encode_variants(tuning, view, variants),
        "map": build_map_data(MapRows(run.prepared, view, run.model), **map_options),
    }


def list_variants(all_settings: Sequence[Mapping[str, Any]], trials: Sequence[Trial | None]) -> list[Variant]:
    """List the trials that have a step over cells, each with its settings."""
    pairs = zip(all_settings, trials, strict=True)
    return [(settings, trial.cell_step, trial.doubt) for settings, trial in pairs if trial and trial.cell_step]


def encode_variants(tuning: TuningResult, view: ProjectedView, variants: Sequence[Variant]) -> dict[str, Any]:
    """Encode clusterings of the data of `tuning`, so that the browser can switch between them."""
    runner = tuning.runner
    pool = ArrayPool()
    thresholds = sorted({*MIN_CONFIDENCE_VALUES, tuning.min_confidence})
    items = [
        {
            "settings": dict(settings),
            "coreCounts": _count_core_cells(step),
            "doubt": doubt and _encode_doubt(doubt, thresholds, pool),
        }
        for settings, step, doubt in variants
    ]
    rows = MapRows(tuning.run.prepared, view, tuning.run.model, run_regions=tuning.run.regions)
    return {
        "baseKey": f"{view.key} {runner.base_run.key}",
        "scene": build_scene(rows, [step for _, step, _ in variants]),
        "items": items,
        "sampleCoordinates": pack_points(view, view.points[runner.sample.row_indices], pool),
        "arrays": pool.serialize_arrays(),
    }


def _count_core_cells(step: Step) -> list[int] | None:
    """Count the core cells and their rows. An algorithm may exclude more cells than its threshold does."""
    if step.grid is None:
        return None
    counts = step.grid.counts[step.regions == CORE]
    return [len(counts), int(counts.sum())]


def _encode_doubt(doubt: SampleDoubt, thresholds: Sequence[float], pool: ArrayPool) -> dict[str, Any]:
    curve = doubt.compute_curve(thresholds)
    assignment = doubt.assignment
    indices = np.flatnonzero((assignment.confidence < thresholds[-1]) & (assignment.regions != OUTLIER))
    indices = indices[np.argsort(assignment.confidence[indices])]
    return {
        "thresholds": pool.add_array(thresholds, "float64"),
        "coreFractions": pool.add_array(curve.core_fractions, "float64"),
        "expectedErrors": pool.add_array(curve.expected_errors, "float32"),
        "actualErrors": None if curve.actual_errors is None else pool.add_array(curve.actual_errors, "float32"),
        "ambiguousCounts": pool.add_array(np.searchsorted(assignment.confidence[indices], thresholds), "int32"),
        "sampleIndices": pool.add_array(indices, "int32"),
        "labels": pool.add_array(assignment.labels[indices], "int16"),
        "secondLabels": pool.add_array(assignment.second_cluster[indices], "int16"),
    }


def _encode_slider(slider: SliderSpec) -> dict[str, Any]:
    parameter = slider.parameter
    return {
        "name": parameter.name,
        "label": parameter.label,
        "help": parameter.help,
        "default": slider.default,
        "defaultLabel": "automatic" if parameter.automatic else "default",
        "values": slider.candidate_values,
        "value": slider.value,
    }


def _encode_levels(levels: ThresholdLevels) -> dict[str, Any]:
    return {
        "measure": levels.measure,
        "unit": levels.unit,
        "values": levels.values.tolist(),
        "unitCounts": levels.unit_counts.tolist(),
        "rowCounts": levels.row_counts.tolist(),
        "thresholdNames": [name for name in (levels.core_parameter, levels.vote_parameter) if name],
    }
