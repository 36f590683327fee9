"""Formatting of counts and percentages for messages."""


def format_count(n: float, noun: str) -> str:
    """Format a count with its noun, such as "1 row" or "1,200 rows".

    Parameters
    ----------
    n : float
        The count. A fractional part is truncated.
    noun : str
        A singular noun whose plural ends in "s".

    Returns
    -------
    str
    """
    return f"{int(n):,} {select_plural(n, noun, f'{noun}s')}"


def select_plural(n: float, singular: str, plural: str) -> str:
    """Return `singular` if `n` is 1, and `plural` otherwise."""
    return singular if n == 1 else plural


def format_percent(fraction: float, *, decimals: int = 0, clamp: bool = True) -> str:
    """Format a fraction as a percentage with a fixed number of decimals.

    Parameters
    ----------
    fraction : float
        The value, where 1 is 100%.
    decimals : int, default=0
        Digits after the decimal point.
    clamp : bool, default=True
        Write "<1%" and ">99%" near the ends, so that only 0 and 1 are shown as 0% and 100%.

    Returns
    -------
    str
    """
    resolution = 1 / 10 ** (decimals + 2)
    if clamp and 0 < fraction < resolution:
        return f"<{resolution:.{decimals}%}"
    if clamp and 1 - resolution < fraction < 1:
        return f">{1 - resolution:.{decimals}%}"
    return f"{fraction:.{decimals}%}"


def format_significant_percent(fraction: float, *, minimum: float = 1e-4) -> str:
    """Format a fraction as a percentage with two significant digits, for values that are often below 1%.

    Parameters
    ----------
    fraction : float
        The value, where 1 is 100%.
    minimum : float, default=1e-4
        A smaller `fraction` is written as a bound, such as "under 0.01%".

    Returns
    -------
    str
    """
    if fraction < minimum:
        return f"under {100 * minimum:g}%"
    rounded = float(f"{100 * fraction:.2g}")  # Parsed again, because ".2g" writes 100 as "1e+02".
    return f"{rounded:g}%"
