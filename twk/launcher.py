"""Start the app's server. The `twk` command and `twk.launch_app` share this module."""

import errno
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from twk.errors import InputError

LOOPBACK_ADDRESS = "127.0.0.1"
LOOPBACK_HOSTS = frozenset({"localhost", LOOPBACK_ADDRESS, "::1"})
DEFAULT_PORTS = range(8501, 8601)
MAX_PORT = 65535
STARTUP_TIMEOUT_SECONDS = 60
STOP_TIMEOUT_SECONDS = 5
POLL_INTERVAL_SECONDS = 0.05

PUBLIC_URL_VARIABLE = "TWK_PUBLIC_URL"
"""The environment variable with the URL at which a reverse proxy serves the app."""
STOP_AT_EOF_VARIABLE = "TWK_STOP_AT_EOF"
"""If this environment variable is set, the server stops when its standard input is closed."""
SERVER_ENVIRONMENT_DEFAULTS = {"OPENBLAS_THREAD_TIMEOUT": "12"}
"""Idle BLAS threads then busy-wait for 2**12 cycles, rather than for a tenth of a second of a core that pages need."""


@dataclass(frozen=True)
class ServerHandle:
    """A server in a child process. As a context manager, it stops the server on exit.

    Attributes
    ----------
    url : str
        The address of the app.
    process : subprocess.Popen
    """

    url: str
    process: subprocess.Popen[bytes]

    @property
    def pid(self) -> int:
        """The ID of the server process."""
        return self.process.pid

    def stop(self) -> None:
        """Stop the server and wait until it has exited. This does nothing if it has stopped already."""
        with self.process:
            self.process.terminate()
            try:
                self.process.wait(STOP_TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                self.process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.stop()


def start_server(file: Path | None = None, *, port: int = 0, open_browser: bool = False) -> ServerHandle:
    """Start the app on loopback in a child process, which also stops when this process ends.

    Parameters
    ----------
    file : Path, optional
        The table that every tab opens on. It is read on each first visit, so it must outlive the server.
    port : int, default=0
        0 selects a free port.
    open_browser : bool, default=False

    Returns
    -------
    ServerHandle
        Returned once the server accepts connections.

    Raises
    ------
    InputError
        If `file` does not exist, or `port` is invalid or in use.
    RuntimeError
        If the server exits, or does not listen within `STARTUP_TIMEOUT_SECONDS`.
    """
    address, port = find_free_address(LOOPBACK_ADDRESS, port)
    process = subprocess.Popen(
        build_streamlit_command(address, port, file, open_browser),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=SERVER_ENVIRONMENT_DEFAULTS | os.environ | {STOP_AT_EOF_VARIABLE: "1"},
        start_new_session=True,  # Interrupting a notebook cell signals the kernel's whole process group.
    )
    handle = ServerHandle(f"http://{address}:{port}", process)
    try:
        _wait_until_listening(process, address, port)
    except BaseException:
        handle.stop()
        raise
    return handle


def build_streamlit_command(
    address: str, port: int, file: Path | None, open_browser: bool, public_url: str | None = None
) -> list[str]:
    """Build the argument vector that serves the app.

    Parameters
    ----------
    address : str
    port : int
    file : Path or None
        The table to open in place of the example.
    open_browser : bool
    public_url : str, optional
        The URL at which a reverse proxy serves the app. Its host is allowed, and its path prefixes every route.

    Returns
    -------
    list of str

    Raises
    ------
    InputError
        If `file` does not exist or `public_url` is invalid.
    """
    if file is not None and not file.is_file():
        raise InputError(f"There is no file called {file}.")
    package_directory = Path(__file__).resolve().parent
    installed_script = package_directory / "_app" / "app.py"
    script = installed_script if installed_script.is_file() else package_directory.parent / "app.py"
    options: list[tuple[str, object]] = [
        ("server.address", address),
        ("server.port", port),
        ("server.headless", not open_browser),
        ("logger.hideWelcomeMessage", True),  # That message queries an external host for the public IP address.
    ]
    if public_url is not None:
        _, public_host, base_path = split_public_url(public_url)
        options.append(("server.baseUrlPath", base_path))
        options += [("server.allowedHosts", host) for host in sorted({public_host, address, *LOOPBACK_HOSTS})]
    elif address != LOOPBACK_ADDRESS:
        options.append(("server.allowedHosts", address if ip_address(address).is_loopback else "*"))
    flags = [f"--{name}={value}" for name, value in options]
    script_arguments = [] if file is None else ["--", "--open", str(file.resolve())]
    # -P keeps the working directory off sys.path, where a user's own `pages` or `app.py` would be imported.
    return [sys.executable, "-P", "-m", "streamlit", "run", str(script), *flags, *script_arguments]


def split_public_url(url: str) -> tuple[str, str, str]:
    """Return the origin as a browser sends it, the host name, and the path without its outer slashes.

    Raises
    ------
    InputError
        If `url` is not an absolute HTTP or HTTPS URL.
    """
    error = InputError(f"--public-url must be like https://demo.example.org/twk; got {url!r}.")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise error from None
    default_port = {"http": 80, "https": 443}.get(parts.scheme)
    if default_port is None or not parts.hostname or parts.query or parts.fragment or parts.username:
        raise error
    authority = parts.netloc.lower().removesuffix(f":{port}") if port == default_port else parts.netloc.lower()
    return f"{parts.scheme}://{authority}", parts.hostname, parts.path.strip("/")


def find_free_address(host: str, port: int | None) -> tuple[str, int]:
    """Resolve `host`, and return its address with `port`, or with the first free one of `DEFAULT_PORTS` for None.

    Raises
    ------
    InputError
        If this computer cannot listen there.
    """
    if port is not None and not 0 <= port <= MAX_PORT:
        raise InputError(f"--port must be between 0 and {MAX_PORT}; got {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate_port in DEFAULT_PORTS if port is None else [port]:
        try:
            with socket.create_server((host or LOOPBACK_ADDRESS, candidate_port), family=family) as test_socket:
                return test_socket.getsockname()[:2]
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(f"This computer cannot listen at {host}, port {candidate_port}.") from error
    raise InputError(f"Port {candidate_port} is in use; choose another with --port.")


def _wait_until_listening(process: subprocess.Popen[bytes], address: str, port: int) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None:
        with socket.socket() as client:
            if client.connect_ex((address, port)) == 0:
                return
        if time.monotonic() > deadline:
            raise RuntimeError(f"The server did not listen on port {port} within {STARTUP_TIMEOUT_SECONDS} seconds.")
        time.sleep(POLL_INTERVAL_SECONDS)
    raise RuntimeError(f"The server exited with status {process.returncode} before it listened on port {port}.")
