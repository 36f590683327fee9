"""The confidence of each row's label: a fitted posterior over clusters, and the regions that follow from it."""

from twk.stages.confidence.assignment import (
    DEFAULT_MIN_CONFIDENCE,
    NO_SECOND_CLUSTER,
    RowAssignment,
    assign_rows,
    predict_proba,
)

__all__ = ["DEFAULT_MIN_CONFIDENCE", "NO_SECOND_CLUSTER", "RowAssignment", "assign_rows", "predict_proba"]
