"""The envelope that all versions of a model file share: format name, version, checksum and line layout."""

import json
from zlib import crc32

from twk.errors import InputError
from twk.tables.persistence.migrations import Document, current_format, is_supported_version, migrate_document

FORMAT_NAME = "twk-model"
_KEYS_EXCLUDED_FROM_CHECKSUM = ("names", "checksum")


def serialize_document(body: Document) -> bytes:
    """Add the envelope to `body`, and serialize it as UTF-8 JSON.

    Each top-level key has one line, so that the settings and names are readable above the long arrays.
    """
    document: Document = {"format": FORMAT_NAME, "version": current_format.VERSION} | body
    document["checksum"] = compute_checksum(document)
    lines = (f'"{key}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}' for key, value in document.items())
    return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode()


def parse_document(content: bytes, file_name: str) -> Document:
    """Parse a model file, verify its envelope, and migrate it to the current version.

    Raises
    ------
    InputError
        If `content` is not a model, is damaged, or has a newer version. The message names `file_name`.
    """
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        raise InputError(f"{file_name} is damaged or is not a twk model: it cannot be read as JSON.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
        raise InputError(f"{file_name} is not a twk model.")
    version = document.get("version")
    if isinstance(version, int) and version > current_format.VERSION:
        raise InputError(f"{file_name} is from a newer twk (model version {version}); upgrade twk to open it.")
    if not is_supported_version(version) or document.get("checksum") != compute_checksum(document):
        raise InputError(f"{file_name} is damaged: its contents have changed since it was saved.")
    return migrate_document(document)


def compute_checksum(document: Document) -> str:
    """Compute the CRC-32 of `document`, ignoring whitespace, key order and the user-editable ``names``."""
    covered = {key: value for key, value in document.items() if key not in _KEYS_EXCLUDED_FROM_CHECKSUM}
    return f"{crc32(json.dumps(covered, sort_keys=True).encode()):08x}"
