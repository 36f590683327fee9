import socket
from pathlib import Path

import pytest

from twk.cli import main
from twk.cli.serve import format_startup_message
from twk.launcher import build_streamlit_command


def test_startup_message_states_who_has_access():
    assert "Only this computer" in format_startup_message("127.0.0.1", 8501, Path("mine.csv"))
    public_message = format_startup_message("0.0.0.0", 8501, Path("/home/me/mine.csv"))
    assert "Anyone who can reach" in public_message and "Only this computer" not in public_message
    assert "mine.csv: every visitor can see" in public_message and "/home/me" not in public_message


def test_allowed_hosts_is_wildcard_only_for_non_loopback_address():
    assert not any("allowedHosts" in argument for argument in build_streamlit_command("127.0.0.1", 8501, None, False))
    assert "--server.allowedHosts=::1" in build_streamlit_command("::1", 8501, None, False)
    assert "--server.allowedHosts=*" in build_streamlit_command("0.0.0.0", 8501, None, False)


@pytest.mark.parametrize(
    ("arguments", "expected_message"), [(["absent.csv"], "no file called"), (["--port", "70000"], "65535")]
)
def test_invalid_arguments_print_error(arguments, expected_message, capsys):
    assert main(arguments) == 1
    assert expected_message in capsys.readouterr().err


def test_port_in_use_prints_error(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert main(["--port", str(listener.getsockname()[1])]) == 1
    assert "is in use" in capsys.readouterr().err
