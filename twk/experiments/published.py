"""The values in Tables 3, 4, 6 and 7 of the paper."""

from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd


def get_published_value(dataset_name: str, algorithm: str, metric_name: str) -> float | None:
    """Look up a published value.

    Parameters
    ----------
    dataset_name : str
        Such as "iris".
    algorithm : str
        The display name, such as "TK-means".
    metric_name : str
        Such as "mean_accuracy".

    Returns
    -------
    float or None
        None if the paper has no such value.
    """
    return _load_published_values().get((dataset_name, metric_name, algorithm))


@cache
def _load_published_values() -> dict[Any, Any]:
    frame = pd.read_csv(Path(__file__).with_name("published.csv"), index_col=[0, 1])
    return dict(frame.stack().items())
