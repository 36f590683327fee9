import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from twk.errors import InputError
from twk.launcher import build_streamlit_command, split_public_url, start_server


def test_server_answers_and_stops_when_its_parent_closes_the_pipe():
    with start_server() as server:
        assert urlsplit(server.url).hostname == "127.0.0.1"
        connection = HTTPConnection(urlsplit(server.url).netloc)
        connection.request("GET", "/")
        assert connection.getresponse().status == 200
        connection.close()
        server.process.stdin.close()
        assert server.process.wait(60) in (0, -signal.SIGTERM)
    server.stop()


def test_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file called"):
        start_server(tmp_path / "absent.csv")


def test_public_url_sets_base_path_and_allowed_host():
    command = build_streamlit_command("127.0.0.1", 8501, None, False, "https://demo.invalid:8443/class/twk/")
    assert {"--server.baseUrlPath=class/twk", "--server.allowedHosts=demo.invalid"} <= set(command)
    assert "--server.allowedHosts=*" not in command


@pytest.mark.parametrize("url", ["", "demo.invalid/twk", "ftp://demo.invalid", "http://demo.invalid:x", "http://a/?b"])
def test_invalid_public_url_is_refused(url):
    with pytest.raises(InputError, match="--public-url must be"):
        split_public_url(url)
