"""Gallery settings on which TK-means and K-means++ differ, in each direction."""

from dataclasses import dataclass

from twk.analysis.run import Method


@dataclass(frozen=True)
class ComparisonExample:
    """One comparison to offer.

    Attributes
    ----------
    title : str
    sample_name : str
        A key of `twk.samples.gallery.GALLERY`.
    n_clusters : int
    leader : str
        The label of the algorithm that is nearer the known classes.
    """

    title: str
    sample_name: str
    n_clusters: int
    leader: str

    @property
    def methods(self) -> tuple[Method, ...]:
        """The left and the right method."""
        return tuple(Method(algorithm, {"n_clusters": self.n_clusters}) for algorithm in ("tkmeans", "kmeans++"))


COMPARISON_EXAMPLES = (
    ComparisonExample("Unequal sizes", "unequal", 4, "TK-means"),
    ComparisonExample("Noise", "noise", 4, "TK-means"),
    ComparisonExample("Mammography, K = 4", "mammographic", 4, "K-means++"),
)
