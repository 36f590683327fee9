"""The blog's preprocessing of the heart table: complete rows only, with categories as integer codes."""

import numpy as np
import pandas as pd

from twk.errors import InputError
from twk.tables import Table, build_table

HEART_COLUMNS = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal target".split()  # noqa: SIM905
# The codes of sex and thal are the blog's. Its file already holds the others, as UCI numbers them.
_CATEGORY_CODES = {
    "sex": {"male": 0, "female": 1},
    "cp": {"typical ang": 1, "atypical ang": 2, "non-anginal": 3, "asymptomatic": 4},
    "restecg": {"normal": 0, "ST-T abnormal": 1, "left vent hypertrophy": 2},
    "slope": {"upsloping": 1, "flat": 2, "downsloping": 3},
    "thal": {"fixed defect": 0, "reversable defect": 1, "normal": 2},
}


def encode_heart_table(table: Table) -> Table:
    """Replace categories with the blog's codes, and drop rows with a missing value or an unknown category.

    Parameters
    ----------
    table : Table
        The bundled file, or one in the blog's format. Columns are matched to `HEART_COLUMNS` by position.

    Returns
    -------
    Table
        Numeric features, and a `target` column of "disease" or "healthy".
    """
    if len(table.columns) != len(HEART_COLUMNS):
        raise InputError(
            f"{table.name} has {len(table.columns)} columns, but the heart table has {len(HEART_COLUMNS)}."
        )
    values = {}
    for name, column in zip(HEART_COLUMNS, table.columns, strict=True):
        if column.is_numeric:
            values[name] = table.get_numbers(column.name)
        else:
            indices, categories = table.encode_categories(column.name)
            codes = [_CATEGORY_CODES.get(name, {}).get(category, np.nan) for category in categories]
            values[name] = np.array([*codes, np.nan])[indices]  # A missing value has index -1.
    frame = pd.DataFrame(values).dropna()
    frame["target"] = np.where(frame["target"] > 0, "disease", "healthy")
    return build_table(frame, table.name)
