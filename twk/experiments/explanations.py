"""The Paper page's commentary on the results. docs/paper.md has the full analysis."""

from typing import NamedTuple


class ReplicationOutcome(NamedTuple):
    """TK-means' mean accuracy on one of the paper's datasets, in percent, and the conclusion from it.

    The values are recorded from ``twk paper --data DIR``, since seven of the datasets are not bundled.
    """

    dataset_name: str
    published_accuracy: float
    reproduced_accuracy: float
    oracle_accuracy: float
    conclusion: str


REPLICATION_OUTCOMES = (
    ReplicationOutcome("400-4k2", 100, 100, 100, "It reproduces."),
    ReplicationOutcome("unbalance", 99.94, 100, 100, "It reproduces."),
    ReplicationOutcome("seeds", 89.52, 89.05, 92.86, "It reproduces to within one row."),
    ReplicationOutcome("mammographic", 78.92, 79.04, 79.88, "It reproduces; range-scaled K-means does as well."),
    ReplicationOutcome("newthyroid", 87.91, 88.84, 90.70, "It reproduces; range-scaled K-means does as well."),
    ReplicationOutcome("r15", 99.67, 98.50, 99.67, "Other settings meet it."),
    ReplicationOutcome("bupa", 59.13, 57.97, 60.29, "Other settings meet it; the label follows no cluster."),
    ReplicationOutcome("aggregation", 95.36, 91.51, 99.73, "Other settings meet it, on a slightly different set."),
    ReplicationOutcome("pathbased", 82.27, 72.67, 87.00, "Not comparable: the public set has other classes."),
    ReplicationOutcome("d9", 100, 90.44, 93.78, "**It does not reproduce.** Ours may be another set."),
    ReplicationOutcome("iris", 99.33, 89.33, 96.00, "**It does not reproduce** at any setting that we tried."),
    ReplicationOutcome("tae", 79.47, 47.02, 56.29, "**It does not reproduce** at any setting that we tried."),
)

_OUTCOME_ROWS = "\n".join(
    f"| {outcome.dataset_name} | {outcome.published_accuracy:.2f} | {outcome.reproduced_accuracy:.2f} "
    f"| {outcome.oracle_accuracy:.2f} | {outcome.conclusion} |"
    for outcome in REPLICATION_OUTCOMES
)

DIFFERENCES_MARKDOWN = f"""\
Our copy of the paper has lost most of its formulas, so some are **rebuilt**, and some public sets are not quite the
paper's. No algorithm was adjusted toward a published figure.

##### TK-means' accuracy in percent, set by set

| Set | Paper | Rebuilt | Label-picked | Why |
| --- | --- | --- | --- | --- |
{_OUTCOME_ROWS}

- **On d9, iris and tae** the paper's figures exceed what supervised classifiers reach, and its plain K-means beats our
  best of 1,000 starts. So the cause lies in the data or the scoring.
- **K-means, K-means++ and TWKM** start at random, so their means move by several points with the seeds.
- **K-medoids and ZK-medoids** often score 10 to 20 points more here; the paper does not give its variant in full.
- **The paper's Davies-Bouldin figures** do not follow the textbook formula, and contradict each other.

`docs/paper.md`, in twk's source, gives the evidence and each rebuilt formula.
"""

HEART_MARKDOWN = """\
The blog clusters 297 patients of the Cleveland heart table into two groups. We use its preprocessing and settings.

**Scaling matters, and the vote does not.** On the shipped table's raw columns cholesterol outweighs the rest: K-means
is right on 57.6% of the rows, and tolerance K-means on 58.6%. On standardised columns they have 82.2% and 81.5%.

The blog reports a gain from the vote, but it takes cluster numbers for class numbers, so the same two clusters score
57.6% or 42.4%. `docs/paper.md`, in twk's source, gives the settings and the other differences from the blog's code.
"""
