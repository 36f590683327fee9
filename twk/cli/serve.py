"""`twk [FILE]`: start the app."""

import argparse
import os
import socket
import subprocess
from ipaddress import ip_address
from pathlib import Path

from twk.launcher import (
    LOOPBACK_ADDRESS,
    PUBLIC_URL_VARIABLE,
    SERVER_ENVIRONMENT_DEFAULTS,
    build_streamlit_command,
    find_free_address,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `twk`."""
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a table to open in place of the example")
    parser.add_argument("--port", type=int, metavar="N", help="the port to listen on (default: 8501, or the next free)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--host",
        default=LOOPBACK_ADDRESS,
        metavar="ADDRESS",
        help="serve others at this address; 0.0.0.0 is every network",
    )
    parser.add_argument(
        "--public-url",
        default=os.environ.get(PUBLIC_URL_VARIABLE),
        metavar="URL",
        help="the address at which a reverse proxy serves the app, such as https://demo.example.org/twk",
    )


def run(arguments: argparse.Namespace) -> int:
    """Start the Streamlit server. On POSIX this does not return."""
    file = arguments.file
    public_url = arguments.public_url
    address, port = find_free_address(arguments.host, arguments.port)
    command_line = build_streamlit_command(address, port, file, not arguments.no_browser, public_url)
    print(format_startup_message(address, port, file, public_url), flush=True)
    os.environ.update(SERVER_ENVIRONMENT_DEFAULTS | os.environ)
    if public_url is not None:
        os.environ[PUBLIC_URL_VARIABLE] = public_url
    if os.name == "posix":  # Streamlit replaces this process, so any signal to `twk` reaches the server.
        os.execv(command_line[0], command_line)
    return subprocess.call(command_line)


def format_startup_message(address: str, port: int, file: Path | None, public_url: str | None = None) -> str:
    """Format the message that gives the app's URL and who can access it."""
    parsed_address = ip_address(address)
    if parsed_address.is_unspecified:
        host = socket.gethostname()
    elif parsed_address.version == 6:
        host = f"[{address}]"
    else:
        host = address
    lines = [f"twk is at http://{host}:{port}"]
    if public_url is not None:
        lines = [f"twk is at {public_url}, once your proxy forwards that to {host}:{port}."]
    if parsed_address.is_loopback and public_url is None:
        lines.append("Only this computer can reach it.")
    else:
        if parsed_address.is_loopback:
            lines.append("Anyone whom the proxy admits can use it.")
        else:
            endpoint = "this computer, on any of its networks," if parsed_address.is_unspecified else address
            lines.append(f"Anyone who can reach {endpoint} can now use it, with no password and no encryption.")
        lines.append("Visitors see neither each other's data nor this computer's files.")
        if file is not None:
            lines.append(f"The one exception is {file.name}: every visitor can see and download it.")
    return "\n".join([*lines, "Ctrl+C stops it."])
