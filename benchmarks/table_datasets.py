"""Generated tables with known groups, for the benchmark of automatic preprocessing."""

import numpy as np
import pandas as pd

from twk.kernels.arrays import Ints


def generate_size_tiers(row_count: int, seed: int) -> tuple[pd.DataFrame, Ints]:
    """Many small firms, some medium ones and a few large ones, each tier 4 to 8 times the one below."""
    generator = np.random.default_rng(seed)
    large_count = max(2, round(row_count * generator.uniform(0.08, 0.15)))
    medium_count = round(row_count * generator.uniform(0.15, 0.3))
    tiers = np.repeat([0, 1, 2], [row_count - medium_count - large_count, medium_count, large_count])
    tiers = generator.permutation(tiers)
    columns = {
        name: base * generator.uniform(4, 8) ** tiers * generator.lognormal(0, 0.15, row_count)
        for name, base in (("sales", 10), ("staff", 5))
    }
    return pd.DataFrame(columns).round(1), tiers


def generate_customers(row_count: int, segment_count: int, seed: int) -> tuple[pd.DataFrame, Ints]:
    """Segments of skewed amounts, with missing values, beside an ID and independent coded columns."""
    generator = np.random.default_rng(seed)
    segments = generator.choice(segment_count, row_count, p=generator.dirichlet(np.full(segment_count, 8)))
    levels = np.column_stack([generator.permutation(segment_count) for _ in range(4)]) * 3 / segment_count
    amounts = np.exp(levels[segments] + generator.normal(0, 0.25, (row_count, 4))) * [200, 3, 30, 8]
    frame = pd.DataFrame(amounts.round(2), columns=["spend", "visits", "basket", "recency"])
    frame.loc[generator.random(row_count) < 0.03, "basket"] = np.nan
    frame.insert(0, "customer_id", np.arange(row_count))
    frame["channel"] = generator.integers(1, 4, row_count)
    frame["rating"] = generator.integers(1, 6, row_count)
    frame["newsletter"] = (generator.random(row_count) < 0.1).astype(int)
    frame["city"] = generator.choice(["Rome", "Oslo", "Lima", "Pune"], row_count)
    frame["plan"] = np.where(generator.random(row_count) < 0.8, segments % 3, 0)
    frame["plan"] = frame["plan"].map(dict(enumerate(["free", "solo", "team"])))
    return frame, segments
