import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PIP_COMMAND = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE_FLAGS = ("--no-deps", "--no-index", "--no-build-isolation")
WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def send_get_request(server, path, **headers):
    """Return the response's status and body."""
    with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.read()


def get_websocket_status(server, **headers):
    status, _ = send_get_request(server, "/_stcore/stream", **WEBSOCKET_HEADERS, **headers)
    return status


def read_directory(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_server_binds_loopback_and_rejects_cross_origin_websockets(server):
    assert server.get_listening_addresses() == {"127.0.0.1"}
    assert get_websocket_status(server, Origin=server.url) == 101
    assert get_websocket_status(server, Origin="http://other.invalid") == 403
    assert get_websocket_status(server, Origin="http://other.invalid", Host="other.invalid") == 403


@pytest.mark.parametrize("path", ["/pyproject.toml", "/app/static/../pyproject.toml", "/scripts/../pyproject.toml"])
def test_project_files_are_not_served(server, path):
    _, body = send_get_request(server, path)
    assert b"build-system" not in body


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed.")
def test_wheel_and_git_url_install_complete_app(serve, open_session, tmp_path):
    source = tmp_path / "source"
    for directory in ("twk", "pages", "sample_data", "docs", ".streamlit"):
        shutil.copytree(ROOT / directory, source / directory, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("app.py", "pyproject.toml", "requirements.txt", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    for git_arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "Copy")):
        subprocess.run([*git, *git_arguments], check=True)
    subprocess.run([*PIP_COMMAND, "wheel", *OFFLINE_FLAGS, "-w", tmp_path, source], check=True)
    for name, requirement in (("wheel", next(tmp_path.glob("*.whl"))), ("git", f"git+{source.as_uri()}")):
        subprocess.run(
            [*PIP_COMMAND, "install", *OFFLINE_FLAGS, "--no-compile", "--target", tmp_path / name, requirement],
            check=True,
        )
    installed = tmp_path / "wheel"
    assert read_directory(installed / "twk") == read_directory(tmp_path / "git" / "twk")

    for cache_directory in ROOT.glob("twk/**/__pycache__"):  # Reuse the compiled kernels.
        shutil.copytree(
            cache_directory, installed / cache_directory.relative_to(ROOT), ignore=shutil.ignore_patterns("*.pyc")
        )
    (tmp_path / "mine.csv").write_text("a,b\n" + "".join(f"{i % 7}.5,{i % 5}.25\n" for i in range(33)))
    command = (sys.executable, installed / "bin" / "twk", "--no-browser")
    with serve("mine.csv", command=command, cwd=tmp_path, env={"PYTHONPATH": str(installed)}) as server:
        assert str(installed / "twk" / "_app" / "app.py") in psutil.Process(server.pid).cmdline()
        app = open_session(server)
        page = app.open_url("/steps")
        expect(page.locator(".twk-note")).to_contain_text("33 rows")
        assert page.get_by_test_id("stTopNavLink").count() == len(list(ROOT.glob("pages/*.py")))
        assert "data=" not in page.url
        expect(app.open_url("/steps?data=wine").locator(".twk-note")).to_contain_text("178 rows")
