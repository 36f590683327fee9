"""The result of selecting `n_clusters`, which a grid built for that choice carries."""

from dataclasses import dataclass

from twk.kernels.arrays import Floats, Ints

MAX_CANDIDATE_COUNT = 3


@dataclass(frozen=True, eq=False)
class KEvidence:
    """The scores of the candidate values of K, and the selected value.

    Attributes
    ----------
    ks : ndarray of shape (n_candidates,)
        The evaluated values of K, from 2 upwards. Empty if there are too few distinct rows.
    scores : ndarray of shape (n_candidates,)
        The Calinski-Harabasz index: between-cluster over within-cluster dispersion, per degree of freedom.
    separations : ndarray of shape (n_candidates,)
        The median over clusters of the distance to the nearest cluster, divided by the sum of their standard
        deviations. Uniform data gives 1.7.
    best : int
        The selected K.
    clear : bool
        Whether significant density valleys separate the clusters at `best`. If not, the clusters are a segmentation of
        the data and not natural groups.
    candidates : tuple of int
        Up to three values of K that are worth viewing, with `best` first.
    """

    ks: Ints
    scores: Floats
    separations: Floats
    best: int
    clear: bool
    candidates: tuple[int, ...] = ()

    @property
    def note(self) -> str:
        """A sentence that explains the selection, without a final period."""
        if not len(self.ks):
            return "There is no clear K: there are too few distinct rows to compare any"
        if self.clear:
            return f"K = {self.best} is chosen, since the rows thin out between that many groups"
        return f"There is no clear K: the rows do not thin out between groups, so K = {self.best} is a segmentation"
