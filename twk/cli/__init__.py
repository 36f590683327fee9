"""The `twk` command. Each subcommand is one module, which imports the library lazily so that `--help` is instant."""

import argparse
import atexit
import gc
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from twk.cli import cluster, paper, predict, serve, site
from twk.cli.console import print_lines
from twk.errors import InputError

EXIT_FAILURE = 1
EXIT_INTERRUPTED = 128 + signal.SIGINT

_GC_ALLOCATION_THRESHOLD = 200_000
"""At the default threshold, the collector repeatedly traverses the objects of the libraries being imported."""


@dataclass(frozen=True)
class Command:
    """A subcommand of `twk`.

    Attributes
    ----------
    summary : str
        Its line in the help text.
    add_arguments : callable
        Declares its arguments on a parser.
    run : callable
        Runs it with the parsed arguments, and returns the exit status.
    """

    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]


DEFAULT_COMMAND = Command("Explore three-way K-means clustering in the browser.", serve.add_arguments, serve.run)
COMMANDS = {
    "cluster": Command("cluster a table, and write its rows with their clusters", cluster.add_arguments, cluster.run),
    "predict": Command("label a table's rows with a saved model", predict.add_arguments, predict.run),
    "site": Command("write a demo that needs no server", site.add_arguments, site.run),
    "paper": Command("rerun the experiments of the paper and the blog", paper.add_arguments, paper.run),
}


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}; see {self.prog} --help.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `twk` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments after the program name. The default is ``sys.argv[1:]``.

    Returns
    -------
    int
        The exit status: 0 on success, 1 for invalid input, 130 if interrupted.
    """
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        command = COMMANDS[name]
        parser = _ArgumentParser(f"twk {name}", description=f"{command.summary.capitalize()}.")
    else:
        command = DEFAULT_COMMAND
        parser = _build_default_parser()
    command.add_arguments(parser)
    # At exit, the collector would otherwise spend almost half a second on the objects of the imported libraries.
    atexit.register(gc.freeze)
    # SIGTERM raises KeyboardInterrupt, so that temporary files are removed.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    previous_gc_thresholds = gc.get_threshold()
    if command is not DEFAULT_COMMAND:  # The server runs for long enough to need frequent collections.
        gc.set_threshold(_GC_ALLOCATION_THRESHOLD)
    try:
        return command.run(parser.parse_args(arguments))
    except InputError as error:
        return _report_failure(str(error), EXIT_FAILURE)
    except MemoryError:
        return _report_failure("There is not enough memory for this table.", EXIT_FAILURE)
    except KeyboardInterrupt:
        return _report_failure("Interrupted.", EXIT_INTERRUPTED)
    finally:
        gc.set_threshold(*previous_gc_thresholds)
        signal.signal(signal.SIGTERM, previous_handler)


def _build_default_parser() -> _ArgumentParser:
    command_lines = [f"  twk {name:<10}{command.summary}" for name, command in COMMANDS.items()]
    return _ArgumentParser(
        "twk",
        description=DEFAULT_COMMAND.summary,
        epilog="\n".join(["other commands:", *command_lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _report_failure(message: str, exit_status: int) -> int:
    print_lines(f"twk: {message}", stream=sys.stderr)
    return exit_status
