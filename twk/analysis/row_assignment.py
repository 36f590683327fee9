"""The assignment of selected rows of a prepared table, with the doubt that their missing values add."""

from typing import Any

import numpy as np

from twk.kernels.arrays import Ints
from twk.stages.confidence import RowAssignment
from twk.steps.regions import EDGE, MISSING_VALUES
from twk.steps.step import Rule
from twk.tables import PreparedData
from twk.tables.labeling import assign_encoded_rows
from twk.tables.preprocessing.imputer import IncompleteRows


def assign_prepared_rows(prepared: PreparedData, rule: Rule, indices: Ints) -> RowAssignment:
    """Apply `rule` to the rows `indices` of ``prepared.X``."""
    incomplete_indices, is_imputed = prepared.incomplete
    positions = np.searchsorted(incomplete_indices, indices)
    selected = np.flatnonzero(np.searchsorted(incomplete_indices, indices, side="right") > positions)
    incomplete = IncompleteRows(selected, is_imputed[positions[selected]])
    return assign_encoded_rows(rule, prepared.preprocessor, prepared.X[indices], incomplete)


def compute_exported_regions(prepared: PreparedData, model: Any) -> Ints:
    """Return the region codes of `model`, which is fitted on `prepared`. Missing values can make a core row edge."""
    codes: Ints = model.regions_.codes
    if len(indices := prepared.incomplete.indices):
        codes = codes.copy()
        codes[indices[assign_prepared_rows(prepared, model.rule_, indices).reasons == MISSING_VALUES]] = EDGE
    return codes
