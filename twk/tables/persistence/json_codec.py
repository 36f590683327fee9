"""Conversion between dataclasses of arrays and JSON values, directed by key maps and type annotations."""

import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

import numpy as np

from twk.kernels.arrays import Bools, Floats, Ints

type KeyMap = Mapping[str, str | None]
"""The dataclass field for each JSON key, in output order. A key without a field always has the value null."""

CONVERSION_ERRORS = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError)
"""What NumPy or a constructor can raise for a malformed JSON value."""

_ARRAY_DTYPES: dict[Any, tuple[str, ...]] = {
    Floats: ("float32", "float64"),
    Ints: ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    Bools: ("bool",),
}
_ARRAY_KEYS = frozenset({"dtype", "shape", "values"})
_SCALAR_DESCRIPTIONS = {int: "an integer", str: "a string", bool: "true or false", NoneType: "null"}
_NON_FINITE_STRINGS = ("inf", "-inf", "nan")


class DecodeError(ValueError):
    """A JSON value is not valid for its key.

    Parameters
    ----------
    key_path : str
        Location of the value in the document, such as ``rule.layout.origin``.
    reason : str
        The rest of the sentence that starts with `key_path`.
    """

    def __init__(self, key_path: str, reason: str) -> None:
        super().__init__(f"{key_path} {reason}")
        self.key_path = key_path


@dataclass(frozen=True)
class JsonCodec:
    """Encoder and decoder for one version of the model format.

    Parameters
    ----------
    key_maps : mapping of type to KeyMap
        The keys of every twk dataclass that can be saved.
    subclass_selectors : mapping of type to callable, optional
        For an abstract dataclass, the function that returns the concrete subclass for a JSON object.
    """

    key_maps: Mapping[type, KeyMap]
    subclass_selectors: Mapping[type, Callable[[dict[str, Any]], type]] = frozendict()

    def get_key_map(self, dataclass_type: type) -> KeyMap:
        """Return the JSON keys of a dataclass.

        A dataclass defined outside twk inherits the keys of its twk base classes, and uses field names for the rest.

        Raises
        ------
        NotImplementedError
            If a twk dataclass has no key map, or one that does not match its fields.
        """
        field_names = [field.name for field in fields(dataclass_type) if field.init]
        if dataclass_type.__module__.partition(".")[0] == "twk":
            key_map = self.key_maps.get(dataclass_type)
            if key_map is None or set(key_map.values()) - {None} != set(field_names):
                raise NotImplementedError(f"{dataclass_type.__name__} needs a key map for the fields {field_names}.")
            return key_map
        inherited_keys = {
            field_name: key
            for base in reversed(dataclass_type.__mro__)
            for key, field_name in self.key_maps.get(base, {}).items()
        }
        return {inherited_keys.get(field_name, field_name): field_name for field_name in field_names}

    def encode_value(self, value: Any) -> Any:
        """Convert `value` to a JSON value. JSON has no infinity or NaN, so those become strings."""
        if is_dataclass(value):
            return self.encode_fields(value, self.get_key_map(type(value)))
        if isinstance(value, np.ndarray):
            elements = value.ravel().tolist()
            if not np.isfinite(value).all():
                elements = self.encode_value(elements)
            return {"dtype": value.dtype.name, "shape": list(value.shape), "values": elements}
        if isinstance(value, tuple | list):
            return [self.encode_value(item) for item in value]
        if isinstance(value, Mapping):
            return {key: self.encode_value(item) for key, item in value.items()}
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        return value

    def encode_fields(self, instance: Any, key_map: KeyMap) -> dict[str, Any]:
        """Convert the fields of `instance` that `key_map` lists to a JSON object."""
        return {
            key: None if field_name is None else self.encode_value(getattr(instance, field_name))
            for key, field_name in key_map.items()
        }

    def decode_value(self, encoded: Any, annotation: Any, key_path: str) -> Any:
        """Invert `encode_value`.

        Parameters
        ----------
        encoded : JSON value
            The value to decode.
        annotation : type
            The expected type.
        key_path : str
            Location of `encoded` in the document, for error messages.

        Returns
        -------
        object
            A value of type `annotation`.

        Raises
        ------
        DecodeError
            If `encoded` does not represent a value of type `annotation`.
        """
        origin = get_origin(annotation)
        if annotation in _ARRAY_DTYPES:
            return _decode_array(encoded, _ARRAY_DTYPES[annotation], key_path)
        if isinstance(annotation, TypeAliasType):
            return self.decode_value(encoded, annotation.__value__, key_path)
        if isinstance(annotation, type) and is_dataclass(annotation):
            return self._decode_dataclass(encoded, annotation, key_path)
        if origin is UnionType:
            return self._decode_union(encoded, get_args(annotation), key_path)
        if origin is tuple:
            return self._decode_tuple(encoded, get_args(annotation), key_path)
        if origin is Mapping:
            _require_value(type(encoded) is dict, encoded, "an object", key_path)
            item_type = get_args(annotation)[1]
            return {key: self.decode_value(item, item_type, f"{key_path}.{key}") for key, item in encoded.items()}
        if origin is dict:
            _require_value(type(encoded) is dict, encoded, "an object", key_path)
            return dict(encoded)
        return _decode_scalar(encoded, annotation, key_path)

    def _decode_dataclass(self, encoded: Any, dataclass_type: type, key_path: str) -> Any:
        _require_value(type(encoded) is dict, encoded, "an object", key_path)
        if select_subclass := self.subclass_selectors.get(dataclass_type):
            dataclass_type = select_subclass(encoded)
        key_map = self.get_key_map(dataclass_type)
        if unknown_keys := encoded.keys() - key_map.keys():
            raise DecodeError(key_path, f"has the unknown key {reprlib.repr(min(unknown_keys))}")
        annotations = get_type_hints(dataclass_type)
        # A field with a default may be absent, so that a later release can add one.
        required_fields = {
            field.name
            for field in fields(dataclass_type)
            if field.default is MISSING and field.default_factory is MISSING
        }
        arguments = {}
        for key, field_name in key_map.items():
            if field_name is None:
                continue
            if key in encoded:
                arguments[field_name] = self.decode_value(encoded[key], annotations[field_name], f"{key_path}.{key}")
            elif field_name in required_fields:
                raise DecodeError(f"{key_path}.{key}", "is missing")
        try:
            return dataclass_type(**arguments)
        except CONVERSION_ERRORS as error:
            raise DecodeError(key_path, f"is invalid: {str(error).removesuffix('.')}") from error

    def _decode_union(self, encoded: Any, annotations: tuple[Any, ...], key_path: str) -> Any:
        errors = []
        for annotation in annotations:
            try:
                return self.decode_value(encoded, annotation, key_path)
            except DecodeError as error:
                errors.append(error)
        # The member that failed deepest in the value is the one that the file most likely means.
        raise max(errors, key=lambda error: len(error.key_path))

    def _decode_tuple(self, encoded: Any, annotations: tuple[Any, ...], key_path: str) -> tuple[Any, ...]:
        _require_value(type(encoded) is list, encoded, "a list", key_path)
        if annotations[-1] is Ellipsis:
            annotations = annotations[:1] * len(encoded)
        _require_value(len(encoded) == len(annotations), encoded, f"{len(annotations)} items", key_path)
        return tuple(
            self.decode_value(item, annotations[index], f"{key_path}[{index}]") for index, item in enumerate(encoded)
        )


def _decode_array(encoded: Any, dtypes: tuple[str, ...], key_path: str) -> np.ndarray:
    is_array = type(encoded) is dict and encoded.keys() >= _ARRAY_KEYS
    _require_value(is_array, encoded, "an object with dtype, shape and values", key_path)
    dtype = encoded["dtype"]
    _require_value(dtype in dtypes, dtype, f"one of {', '.join(dtypes)}", f"{key_path}.dtype")
    try:
        elements = np.array(encoded["values"], dtype=dtype)
    except CONVERSION_ERRORS as error:
        raise DecodeError(f"{key_path}.values", f"cannot be converted to {dtype}") from error
    try:
        return elements.reshape(encoded["shape"])
    except CONVERSION_ERRORS as error:
        reason = f"is {reprlib.repr(encoded['shape'])}; expected a shape of size {elements.size}"
        raise DecodeError(f"{key_path}.shape", reason) from error


def _decode_scalar(encoded: Any, annotation: Any, key_path: str) -> Any:
    if get_origin(annotation) is Literal:
        _require_value(encoded in get_args(annotation), encoded, f"one of {get_args(annotation)}", key_path)
        return encoded
    if annotation is float:
        _require_value(type(encoded) in (int, float) or encoded in _NON_FINITE_STRINGS, encoded, "a number", key_path)
        try:
            return float(encoded)
        except OverflowError as error:
            raise DecodeError(key_path, "is outside the range of float64") from error
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        choices = tuple(member.value for member in annotation)
        _require_value(encoded in choices, encoded, f"one of {choices}", key_path)
        return annotation(encoded)
    if annotation not in _SCALAR_DESCRIPTIONS:
        raise DecodeError(key_path, f"is annotated as {annotation}, which the model format does not support")
    _require_value(type(encoded) is annotation, encoded, _SCALAR_DESCRIPTIONS[annotation], key_path)
    return encoded


def _require_value(is_valid: bool, encoded: Any, expected: str, key_path: str) -> None:
    if not is_valid:
        raise DecodeError(key_path, f"is {reprlib.repr(encoded)}; expected {expected}")
