"""The values of the clustered rows, column by column, in the table's own units."""

from dataclasses import dataclass

from twk.kernels.arrays import Floats, Ints
from twk.tables import Column, PreparedData, Role
from twk.tables.prefetch import map_table_parts

_DESCRIBED_ROLES = (Role.NUMBER, Role.CATEGORY)


@dataclass(frozen=True, eq=False)
class NumericValues:
    """A numeric column.

    Attributes
    ----------
    name : str
    is_feature : bool
        Whether the column was used for clustering.
    numbers : ndarray of shape (n_samples,)
        NaN marks a missing value, even if it was imputed for clustering.
    """

    name: str
    is_feature: bool
    numbers: Floats


@dataclass(frozen=True, eq=False)
class CategoricalValues:
    """A categorical column.

    Attributes
    ----------
    name : str
    is_feature : bool
    codes : ndarray of shape (n_samples,)
        Indices into `categories`.
    categories : tuple of str
    """

    name: str
    is_feature: bool
    codes: Ints
    categories: tuple[str, ...]


type ColumnValues = NumericValues | CategoricalValues


def read_prepared_columns(prepared: PreparedData) -> list[ColumnValues]:
    """Read the feature columns, and the other numeric and categorical columns except the label. Lists are omitted."""
    table = prepared.table
    feature_names = set(prepared.preprocessor.columns)
    category_names = {name for name, decision in prepared.decisions.items() if decision.transform == "categories"}
    category_names.update(prepared.recipe.as_categories)
    rows = slice(None) if len(prepared.rows) == table.n_rows else prepared.rows

    def read_column(column: Column) -> ColumnValues:
        name = column.name
        # The median of a binary column is uninformative, so it is described as categorical.
        if column.is_numeric and column.n_distinct != 2 and name not in category_names:
            return NumericValues(name, name in feature_names, prepared.get_numbers(name)[rows])
        codes, categories = table.encode_categories(name)
        return CategoricalValues(name, name in feature_names, codes[rows], categories)

    columns = [
        column
        for column in table.columns
        if not column.vector_size
        and (column.name in feature_names or (column.role in _DESCRIBED_ROLES and column.name != prepared.recipe.label))
    ]
    return map_table_parts(read_column, columns, table.n_rows)
