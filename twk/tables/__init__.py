"""Reading, preprocessing and exporting tables. Saved models are in `twk.tables.saved`."""

from twk.tables.preprocessing.decisions import ColumnDecision
from twk.tables.preprocessing.feature_types import OutputFeature
from twk.tables.preprocessing.features import SphereFeature
from twk.tables.preprocessing.prepared import PreparedData, prepare
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.preprocessing.recipe import MISSING_STRATEGIES, TRANSFORMS, Recipe, default_recipe
from twk.tables.preprocessing.scaling import SCALINGS
from twk.tables.readers.dispatch import SUFFIXES, read_table
from twk.tables.schema.column_roles import Column, Role
from twk.tables.schema.dialect import DELIMITERS, ENCODINGS, Dialect
from twk.tables.schema.limits import MAX_BYTES
from twk.tables.schema.table import Table, build_table
from twk.tables.writers.atomic import open_atomic
from twk.tables.writers.export import Labels, export, export_bytes

__all__ = [
    "DELIMITERS",
    "ENCODINGS",
    "MAX_BYTES",
    "MISSING_STRATEGIES",
    "SCALINGS",
    "SUFFIXES",
    "TRANSFORMS",
    "Column",
    "ColumnDecision",
    "Dialect",
    "Labels",
    "OutputFeature",
    "PreparedData",
    "Preprocessor",
    "Recipe",
    "Role",
    "SphereFeature",
    "Table",
    "build_table",
    "default_recipe",
    "export",
    "export_bytes",
    "open_atomic",
    "prepare",
    "read_table",
]
