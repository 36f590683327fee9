"""The exception whose message is shown to users."""


class InputError(ValueError):
    """Invalid data or parameters. The message is one sentence that names the cause."""
