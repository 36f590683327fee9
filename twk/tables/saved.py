"""A fitted clustering and its preprocessor as one JSON file, in the format of docs/model-format.md."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_type_hints

import numpy as np

from twk.algorithms.base import SteppedClusterer
from twk.catalog import ALGORITHMS
from twk.errors import InputError
from twk.formatting import format_count
from twk.steps.step import Rule
from twk.tables.labeling import label_encoded_rows
from twk.tables.persistence.document import parse_document, serialize_document
from twk.tables.persistence.json_codec import CONVERSION_ERRORS, DecodeError
from twk.tables.persistence.migrations import Document, current_format
from twk.tables.persistence.rule_shapes import find_shape_error
from twk.tables.preprocessing.imputation_report import ImputationReport
from twk.tables.preprocessing.preprocessor import Preprocessor
from twk.tables.preprocessing.recipe import Recipe
from twk.tables.schema.table import Table
from twk.tables.writers.export import Labels

MAX_MODEL_BYTES = 2**30
_CODEC = current_format.CODEC


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Everything that is needed to label new tables, or to repeat a fit.

    Attributes
    ----------
    algorithm : str
        A key of `twk.catalog.ALGORITHMS`.
    n_clusters : int
        The number of clusters, also if it was selected automatically.
    names : tuple of str
        One name for each cluster, or empty.
    settings : dict
        The estimator's parameters. With `recipe` they repeat the fit; labeling needs neither.
    recipe : Recipe
        The preprocessing options of the fit.
    preprocessor : Preprocessor
        Maps a table's rows to feature vectors.
    rule : Rule
        Maps feature vectors to clusters and regions.
    """

    algorithm: str
    n_clusters: int
    names: tuple[str, ...]
    settings: dict[str, Any]
    recipe: Recipe
    preprocessor: Preprocessor
    rule: Rule

    @classmethod
    def from_estimator(
        cls,
        algorithm: str,
        estimator: SteppedClusterer,
        recipe: Recipe,
        preprocessor: Preprocessor,
        names: tuple[str, ...] = (),
    ) -> Self:
        """Build a model from a fitted `estimator`. The other parameters are the attributes of the same names."""
        # Default values are saved too, since a later release may change them.
        settings = {name: np.asarray(value).tolist() for name, value in estimator.get_params().items()}
        del settings["keep_steps"]
        if not isinstance(settings.get("random_state", 0), int):  # A generator's state cannot be saved.
            settings["random_state"] = None
        return cls(algorithm, estimator.n_clusters_, names, settings, recipe, preprocessor, estimator.rule_)

    def label(self, table: Table) -> tuple[Labels, tuple[str, ...]]:
        """Assign the rows of a table to the model's clusters.

        Parameters
        ----------
        table : Table
            Any table that has the model's columns. They are matched by name.

        Returns
        -------
        labels : Labels
            The cluster and region of each row that was not dropped.
        notes : tuple of str
            Sentences about missing values and unknown categories.
        """
        labels, imputation_report = self.label_with_report(table)
        return labels, imputation_report.notes

    def label_with_report(self, table: Table) -> tuple[Labels, ImputationReport]:
        """Like `label`, but return counts that can be summed over chunks instead of sentences."""
        encoded = self.preprocessor.transform(table)
        return label_encoded_rows(self.rule, self.preprocessor, encoded, self.names), encoded.imputation_report


def to_json(model: SavedModel) -> bytes:
    """Serialize a model in the current version of the format.

    Parameters
    ----------
    model : SavedModel
        The model to serialize.

    Returns
    -------
    bytes
        The contents of a model file: UTF-8 JSON.
    """
    return serialize_document(_CODEC.encode_fields(model, current_format.MODEL_KEYS))


def load_model(source: str | Path | bytes, name: str | None = None) -> SavedModel:
    """Load a model that this or any earlier release saved.

    Parameters
    ----------
    source : str, Path or bytes
        The path or the contents of a model file.
    name : str, optional
        The file's name in error messages. The default is the last component of the path.

    Returns
    -------
    SavedModel

    Raises
    ------
    InputError
        If the file is not a valid model, or requires a newer release.
    """
    if isinstance(source, bytes):
        byte_count = len(source)
    else:
        byte_count = Path(source).stat().st_size
        name = name or Path(source).name
    file_name = name or "The file"
    if byte_count > MAX_MODEL_BYTES:
        raise InputError(f"{file_name} is too large to be a twk model.")
    document = parse_document(source if isinstance(source, bytes) else Path(source).read_bytes(), file_name)
    algorithm = document.get("algorithm")
    if isinstance(algorithm, str) and algorithm not in ALGORITHMS:
        raise InputError(
            f"{file_name} needs the algorithm “{algorithm}”, which this twk lacks; upgrade twk to open it."
        )
    try:
        model = _decode_model(document)
    except DecodeError as error:
        prefix = f"Invalid model file {name}" if name else "Invalid model file"
        raise InputError(f"{prefix}: {error}.") from None
    if len(model.names) not in (0, model.n_clusters):
        name_count = format_count(len(model.names), "name")
        raise InputError(f"{file_name} has {name_count} for {format_count(model.n_clusters, 'cluster')}.")
    return model


def _decode_model(document: Document) -> SavedModel:
    annotations = get_type_hints(SavedModel)
    arguments: dict[str, Any] = {}
    for key, field_name in current_format.MODEL_KEYS.items():
        if key not in document:
            raise DecodeError(key, "is missing")
        if field_name != "rule":  # Its type and shapes depend on the other fields.
            arguments[field_name] = _CODEC.decode_value(document[key], annotations[field_name], key)
    rule_type = ALGORITHMS[arguments["algorithm"]].rule_type
    n_features = len(arguments["preprocessor"].feature_names)
    return SavedModel(**arguments, rule=_decode_rule(document["rule"], rule_type, n_features, arguments["n_clusters"]))


def _decode_rule(encoded_rule: Any, rule_type: type, n_features: int, n_clusters: int) -> Rule:
    """Decode and validate a rule. Kernels do not check bounds, so an invalid one must never be returned."""
    error = DecodeError("rule", f"has a value that is invalid for n_features={n_features}, n_clusters={n_clusters}")
    try:
        rule = _CODEC.decode_value(encoded_rule, rule_type, "rule")
        if rule.has_valid_shapes(n_features, n_clusters):
            return rule
    except DecodeError as decode_error:
        error = decode_error
    except CONVERSION_ERRORS:
        pass  # has_valid_shapes can raise for an empty or zero-dimensional array.
    raise find_shape_error(encoded_rule, n_features, n_clusters) or error
