"""The current version of the model format, and upgrades of older documents to it.

To add a version, rename the ``version_<n>`` module and change its key maps, and add the function that converts a
document of the previous version to `MIGRATIONS`.
"""

from collections.abc import Callable, Mapping
from typing import Any

from twk.tables.persistence import version_2 as current_format
from twk.tables.persistence.json_codec import CONVERSION_ERRORS

__all__ = ["MIGRATIONS", "Document", "current_format", "is_supported_version", "migrate_document"]

type Document = dict[str, Any]
"""A parsed model file."""


def _migrate_version_1(document: Document) -> Document:
    """Name the transform of each feature. The other keys of version 2 have defaults that reproduce version 1."""
    try:
        features = [feature | _describe_version_1_feature(feature) for feature in document["preparation"]["features"]]
    except CONVERSION_ERRORS:
        return document  # The decoder names the invalid key.
    return document | {"preparation": document["preparation"] | {"features": features}}


def _describe_version_1_feature(feature: Document) -> Document:
    if "categories" in feature:
        return {"transform": "categories"}
    return {"transform": "linear" if feature["scale"]["log_unit"] is None else "log"}


MIGRATIONS: Mapping[int, Callable[[Document], Document]] = frozendict({1: _migrate_version_1})
"""For each earlier version, the function that converts its documents to the next version."""


def is_supported_version(version: object) -> bool:
    """Return whether a document with this ``version`` value can be read."""
    return type(version) is int and (version == current_format.VERSION or version in MIGRATIONS)


def migrate_document(document: Document) -> Document:
    """Convert a document of a supported version to the current version.

    Verify the checksum first: it covers the document as it was written.
    """
    for version in range(document["version"], current_format.VERSION):
        document = MIGRATIONS[version](document) | {"version": version + 1}
    return document
