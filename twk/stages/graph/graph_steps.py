"""The display steps of the graph stages: the growth of the tree, its cuts, and the model selection."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twk.kernels.arrays import Ints
from twk.stages.graph.partition_selection import ModelSelection
from twk.stages.graph.predictor import GraphAssignment
from twk.stages.grid.grid import Grid
from twk.stages.grid.partition import CellPartition
from twk.stages.grid_steps import build_threshold_step
from twk.steps import graph_events as events
from twk.steps.regions import CORE, EDGE
from twk.steps.step import UNASSIGNED, Links, Stage, Step

_TREE_FRACTIONS = (0.4, 0.7, 0.88, 0.97, 1.0)
"""The fractions of the tree's edges at which a step is shown."""
_MAX_CUT_STEPS = 6


def iter_graph_steps(
    grid: Grid, partition: CellPartition, selection: ModelSelection, assignment: GraphAssignment
) -> Iterator[Step]:
    """Yield the steps between the threshold and the last step over cells."""
    threshold_step = build_threshold_step(grid, partition.density, partition.density)
    for step in (*_iter_tree_steps(selection), *_iter_cut_steps(selection), *_iter_selection_steps(selection)):
        assert step.labels is not None
        labels: Ints = np.full(len(grid.counts), UNASSIGNED, np.int32)
        labels[partition.core_indices] = step.labels[selection.cell_graph.vertex_indices]
        yield replace(step, labels=labels, regions=threshold_step.regions, grid=grid, density=partition.density)
    if deferred_count := len(partition.core_indices) - len(assignment.partition.core_indices):
        regions = np.full(len(grid.counts), CORE, np.int8)
        regions[assignment.partition.edge_indices] = EDGE
        labels = assignment.labels.copy()
        labels[assignment.partition.edge_indices] = UNASSIGNED
        event = events.SparseCellsDeferred(deferred_count)
        yield replace(threshold_step, stage=Stage.EDGE, event=event, labels=labels, regions=regions)


def _iter_tree_steps(selection: ModelSelection) -> Iterator[Step]:
    """Like the two generators below, this labels vertices and not cells."""
    tree = selection.mst_partition.tree
    final_labels = selection.mst_partition.labels
    cells = selection.cell_graph.vertex_cells
    total_edge_count = len(tree.lengths)
    edge_counts = sorted({max(1, round(fraction * total_edge_count)) for fraction in _TREE_FRACTIONS})
    for edge_count in edge_counts:
        components = tree.label_components(np.arange(edge_count, total_edge_count))
        component_count = len(cells) - edge_count
        largest = np.argsort(-np.bincount(components, selection.cell_graph.graph.weights), kind="stable")[
            : final_labels.max() + 1
        ]
        event: events.GraphEvent
        if edge_count == total_edge_count:
            event = events.TreeCompleted(len(cells))
        elif edge_count == edge_counts[0]:
            event = events.TreeStarted(len(cells), len(selection.cell_graph.vertex_indices), component_count)
        else:
            event = events.TreeExtended(edge_count, component_count)
        labels = np.where(np.isin(components, largest), _relabel_components(components, final_labels), UNASSIGNED)
        links = Links(cells[tree.sources[:edge_count]], cells[tree.targets[:edge_count]])
        yield Step(Stage.LINK, event, labels, links=links)


def _iter_cut_steps(selection: ModelSelection) -> Iterator[Step]:
    tree = selection.mst_partition.tree
    cuts = selection.mst_partition.cuts
    cells = selection.cell_graph.vertex_cells
    previous_count = 0
    for cut_count in np.linspace(1, len(cuts), min(len(cuts), _MAX_CUT_STEPS)).round().astype(int).tolist():
        components = tree.label_components(cuts[:cut_count])
        event = events.EdgesCut(
            first_cut=previous_count + 1,
            last_cut=cut_count,
            cut_count=len(cuts),
            length_ratio=float(tree.lengths[cuts[previous_count:cut_count]].min() / np.median(tree.lengths)),
            smallest_part_size=np.bincount(components, selection.cell_graph.graph.weights).min(),
        )
        is_cut = np.isin(np.arange(len(tree.lengths)), cuts[:cut_count])
        links = Links(cells[tree.sources], cells[tree.targets], is_cut)
        yield Step(Stage.CUT, event, _relabel_components(components, selection.mst_partition.labels), links=links)
        previous_count = cut_count


def _iter_selection_steps(selection: ModelSelection) -> Iterator[Step]:
    center_partition = selection.center_partition
    baseline = selection.baseline
    selected = selection.selected
    scored = events.CandidateScored(center_partition.kind, center_partition.normalized_cut)
    yield Step(Stage.CHOICE, scored, center_partition.labels, centres=selection.centers)
    if baseline is not center_partition:
        yield Step(Stage.CHOICE, events.CandidateScored(baseline.kind, baseline.normalized_cut), baseline.labels)
    event = events.PartitionSelected(
        is_tree_selected=selected is selection.mst_partition,
        baseline_kind=baseline.kind,
        baseline_cut=baseline.normalized_cut,
        tree_cut=selection.mst_partition.normalized_cut,
        cut_threshold=selection.cut_threshold,
        rejection_reason=selection.rejection_reason,
    )
    candidates = (selected, selection.mst_partition, baseline, center_partition)
    yield Step(
        Stage.CHOICE,
        event,
        selected.labels,
        centres=selection.centers if selected is center_partition else None,
        contest={candidate.kind.value: 100 * candidate.normalized_cut for candidate in candidates},
    )


def _relabel_components(components: Ints, final_labels: Ints) -> Ints:
    """Give each component the final label of its first vertex, so that colors are stable between steps."""
    return final_labels[np.unique(components, return_index=True)[1]][components]
