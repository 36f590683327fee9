"""Serialization of steps for the browser. It depends on `Step` fields only, not on the algorithm.

The string keys here, in `step_fields` and in `units` are those of twk/frontend/player/types.js.
"""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import numpy as np

from twk.analysis.rows import MapRows
from twk.figures import palette
from twk.figures.map_detail import MAX_MARKS
from twk.figures.packing import ArrayPool
from twk.figures.step_fields import (
    encode_cell_rows,
    encode_center_ordinals,
    encode_centers,
    encode_contest,
    encode_links,
    encode_marked_rows,
    encode_roulette,
    encode_row_counts,
    encode_votes,
)
from twk.figures.units import UnitSet, select_units
from twk.formatting import format_count, select_plural
from twk.steps.step import Stage, Step

MAX_CELLS = 12_000
"""The number of cells that a browser can recolor within the duration of one step."""
MAX_STEP_VALUES = 2_500_000
"""The limit on steps times units. A long run draws fewer units, so that its scene stays at a few megabytes."""
MIN_UNITS = 2_000

_FINAL_STAGES = (Stage.DOUBT, Stage.RESULT)
"""In these stages every row has the model's label, so the map draws the rows and the step needs no units."""

type _UnitSetKey = int | bytes | None
"""The `id` of a grid, the bytes of an array of row indices, or None for all rows."""


def build_scene(rows: MapRows, steps: Sequence[Step], *, title: str = "") -> dict[str, Any]:
    """Build the layers that the player draws on the map of `rows`.

    Parameters
    ----------
    rows : MapRows
        Its model must be the one that yielded `steps`, if they include a result.
    steps : sequence of Step
        Their clusters are renumbered by ``rows.cluster_numbers``.
    title : str, default=""

    Returns
    -------
    dict
        JSON-serializable.
    """
    if rows.cluster_numbers is not None:
        steps = [step.renumber_clusters(rows.cluster_numbers) for step in steps]
    pool = ArrayPool()
    unit_sets = _select_unit_sets([step for step in steps if step.stage not in _FINAL_STAGES], len(rows))
    set_indices = {key: index for index, key in enumerate(unit_sets)}
    encoded_steps = []
    for step in steps:
        fields = _encode_summary(step, rows)
        if step.stage in _FINAL_STAGES:
            fields["markedRows"] = encode_marked_rows(step, rows, pool)
        else:
            key = _get_set_key(step)
            fields |= {"setIndex": set_indices[key]} | _encode_unit_fields(step, unit_sets[key], rows, pool)
        encoded_steps.append({name: value for name, value in fields.items() if value is not None})
    encoded_sets = [units.encode_units(rows, pool) for units in unit_sets.values()]
    return {
        "key": uuid4().hex,
        "title": title,
        "rowCount": len(rows),
        "colors": palette.list_cluster_colors(_count_clusters(steps)),
        "neutralColor": palette.NEUTRAL,
        "undecidedColor": palette.UNDECIDED,
        "names": list(rows.names),
        "stages": [stage.value for stage in Stage],
        "sets": encoded_sets,
        "steps": encoded_steps,
        "arrays": pool.serialize_arrays(),
    }


def _get_set_key(step: Step) -> _UnitSetKey:
    if step.grid is not None:
        return id(step.grid)
    return None if step.rows is None else step.rows.tobytes()


def _select_unit_sets(steps: Sequence[Step], n_rows: int) -> dict[_UnitSetKey, UnitSet]:
    groups: dict[_UnitSetKey, list[Step]] = {}
    for step in steps:
        groups.setdefault(_get_set_key(step), []).append(step)
    unit_sets = {}
    for key, group in groups.items():
        unit_limit = MAX_CELLS if group[0].grid else MAX_MARKS
        sample_size = int(np.clip(MAX_STEP_VALUES // len(group), MIN_UNITS, unit_limit))
        unit_sets[key] = select_units(group, n_rows, sample_size)
    return unit_sets


def _format_note(step: Step, rows: MapRows) -> str:
    """Return the step's sentence. That of a result also accounts for rows that the map shows as edge instead."""
    row_count = int(np.count_nonzero(rows.regions != step.regions)) if step.stage is Stage.RESULT else 0
    if not row_count:
        return step.note
    predicate = select_plural(row_count, "is drawn and exported", "are drawn and exported")
    return f"{step.note} For missing values, {format_count(row_count, 'more row')} {predicate} as edge."


def _encode_summary(step: Step, rows: MapRows) -> dict[str, Any]:
    return {
        "stage": step.stage.value,
        "note": _format_note(step, rows),
        "objective": step.objective,
        "density": step.density,
        "centers": encode_centers(step, rows.view),
        "centerOrdinals": encode_center_ordinals(step),
        "contest": encode_contest(step),
        **encode_row_counts(step),
    }


def _encode_unit_fields(step: Step, units: UnitSet, rows: MapRows, pool: ArrayPool) -> dict[str, Any]:
    fields = {
        "regions": None if step.regions is None else pool.add_array(step.regions[units.indices], "int8"),
        "roulette": step.roulette and encode_roulette(step.roulette, units, rows.view, pool),
        "links": step.links and encode_links(step.links, units, pool),
        "votes": step.votes and encode_votes(step.votes, units, rows.view, pool),
    }
    if step.labels is None:
        return fields
    if step.cell_rows is not None:
        return fields | encode_cell_rows(step.cell_rows, step.labels, units, pool)
    return fields | {"labels": pool.add_array(step.labels[units.indices], "int16")}


def _count_clusters(steps: Sequence[Step]) -> int:
    center_counts = [len(step.centres) for step in steps if step.centres is not None]
    label_counts = [int(step.labels.max()) + 1 for step in steps if step.labels is not None]
    return max([0, *center_counts, *label_counts])
