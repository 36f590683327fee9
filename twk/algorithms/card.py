"""Estimator metadata, from which pages and commands build their controls, and the validator of parameter values."""

import json
import math
import reprlib
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from twk.errors import InputError

AUTO = "auto"
"""The value that asks an estimator to select a parameter from the data."""

_MAX_PRINTED_BITS = 128


@dataclass(frozen=True)
class Parameter:
    """The specification of an estimator parameter. Its default is the one in the estimator's signature.

    Attributes
    ----------
    name : str
        The keyword of the estimator's constructor.
    label, help : str
        The text of its control.
    bounds : tuple of (low, high), optional
        The inclusive range of a numeric parameter in controls and URLs. If both are ints, the value must be an integer.
    limits : tuple of (low, high), optional
        The inclusive range that the estimator accepts, if it is wider than `bounds`. `high` may be infinite.
    choices : tuple of str
        The options of a parameter without `bounds`.
    multiple : bool
        The value is a non-empty list or tuple of `choices`.
    automatic : bool
        "auto" is valid too. The selected value is then the fitted attribute `<name>_`.
    tunable : bool
        The Tuning page sweeps it.
    advanced : bool
        Its control is collapsed by default.
    is_seed : bool
        None, a `RandomState` and a `Generator` are valid too.
    """

    name: str
    label: str
    help: str
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    multiple: bool = False
    automatic: bool = False
    tunable: bool = False
    advanced: bool = False
    is_seed: bool = False
    limits: tuple[float, float] | None = None

    @property
    def is_integer(self) -> bool:
        """Whether the value must be an integer."""
        return self.bounds is not None and all(isinstance(bound, int) for bound in self.bounds)

    def validate_value(self, value: Any) -> Any:
        """Check a value of this parameter, and convert it to a built-in type.

        Parameters
        ----------
        value : object

        Returns
        -------
        int, float, str or tuple of str
            The None or the generator of a seed is returned unchanged.

        Raises
        ------
        InputError
            If `value` has the wrong type or is out of range.
        """
        return self._convert_value(value, self.limits or self.bounds)

    def parse_text(self, text: str) -> Any:
        """Parse and validate a value from its text in a URL.

        Parameters
        ----------
        text : str
            "auto", a number or a choice. For a `multiple` parameter, a JSON list, whose duplicates are dropped.

        Returns
        -------
        int, float, str or tuple of str

        Raises
        ------
        InputError
            If `text` is not a valid value.
        """
        value: Any = text
        try:
            if self.bounds is not None and text != AUTO:
                value = int(text) if self.is_integer else float(text)
            elif self.multiple:
                value = json.loads(text)
        except ValueError, RecursionError:
            raise self._build_error(text, self.bounds) from None
        value = self._convert_value(value, self.bounds)
        return tuple(dict.fromkeys(value)) if isinstance(value, tuple) else value

    def _convert_value(self, value: Any, bounds: tuple[float, float] | None) -> Any:
        if self.is_seed and isinstance(value, np.random.RandomState | np.random.Generator | None):
            return value
        if self.automatic and is_auto(value):
            return AUTO
        if bounds is not None:
            if self._is_in_bounds(value, *bounds):
                return int(value) if self.is_integer else float(value)
        elif self.multiple:
            if isinstance(value, tuple | list) and value and all(map(self._is_choice, value)):
                return tuple(map(str, value))
        elif self._is_choice(value):
            return str(value)
        raise self._build_error(value, bounds)

    def _is_in_bounds(self, value: Any, low: float, high: float) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.is_integer else Real):
            return False
        try:
            return low <= float(value) <= high and math.isfinite(value)
        except OverflowError, TypeError:  # An integer beyond float64, or a timedelta64, which is an Integral.
            return False

    def _is_choice(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.choices

    def _build_error(self, value: Any, bounds: tuple[float, float] | None) -> InputError:
        choices = ", ".join(map(repr, self.choices))
        if bounds is not None:
            low, high = bounds
            kind = "an integer" if self.is_integer else "a number"
            expected = f"{kind} from {low:,} to {high:,}" if math.isfinite(high) else f"{kind} of at least {low:,}"
        elif self.multiple:
            expected = f"a non-empty list or tuple of {choices}"
        else:
            expected = f"one of {choices}"
        if self.automatic:
            expected = f"{AUTO!r} or {expected}"
        if self.is_seed:
            expected = f"None, a RandomState or {expected}"
        return InputError(f"{self.name} must be {expected}; got {format_value(value)}.")


@dataclass(frozen=True)
class Card:
    """The metadata of an algorithm.

    Attributes
    ----------
    label : str
        Its name on screen.
    summary : str
        A short description.
    citation : str
        The publication that defines it.
    parameters : tuple of Parameter
        Its parameters besides `n_clusters`, `init` and `keep_steps`.
    chooses_k : bool
        `n_clusters` may be "auto".
    """

    label: str
    summary: str
    citation: str
    parameters: tuple[Parameter, ...] = ()
    chooses_k: bool = False


def is_auto(value: object) -> bool:
    """Return whether `value` is "auto". Unlike `==`, this is safe for arrays."""
    return isinstance(value, str) and value == AUTO


def format_value(value: object) -> str:
    """Return a one-line `repr` of bounded length, for an error message."""
    if isinstance(value, int) and value.bit_length() > _MAX_PRINTED_BITS:
        return f"an integer of {value.bit_length():,} bits"
    return " ".join(reprlib.repr(value).split())
