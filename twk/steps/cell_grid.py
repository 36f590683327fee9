"""The view of a grid that steps expose to figures."""

from typing import Protocol

from twk.kernels.arrays import Floats, Ints


class CellGrid(Protocol):
    """The occupied cells of a grid. `twk.stages.grid.grid.Grid` implements it."""

    @property
    def counts(self) -> Ints:
        """The number of rows in each cell."""

    @property
    def means(self) -> Floats:
        """The mean row of each cell."""

    @property
    def positions(self) -> Floats:
        """Each cell in the space where the algorithm measures distances."""

    @property
    def size(self) -> int:
        """The `grid_size`."""

    @property
    def default_density(self) -> int:
        """The threshold that `density="auto"` uses."""

    @property
    def n_features(self) -> int:
        """The number of columns of X."""

    @property
    def n_cells(self) -> int:
        """The number of occupied cells."""

    def to_feature_space(self, positions: Floats) -> Floats:
        """Convert `positions` to the units of X."""

    def compute_cell_boxes(self) -> tuple[Floats, Floats] | None:
        """Return each cell's lower and upper corner, or None on a projected grid."""

    def locate_rows(self, X: Floats) -> Ints:
        """Return each row's cell index, or -1 where its cell is not occupied."""
