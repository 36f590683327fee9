"""Plot coordinates of the rows: the columns themselves if there are at most two, otherwise a projection."""

from twk.analysis.projection.dispatch import PROJECTION_LABELS, Projection, project_rows
from twk.analysis.projection.view import Axis, ProjectedView

__all__ = ["PROJECTION_LABELS", "Axis", "ProjectedView", "Projection", "project_rows"]
