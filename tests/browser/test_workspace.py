"""Reloads, the browser's history, restarts and reverse proxies."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from pages.server.workspaces import SWEEP_INTERVAL_SECONDS
from tests.browser.actions import fill_input, open_tab, upload_file
from tests.browser.conftest import Server, find_free_port, wait_until_listening
from tests.pages.workspace_tab import build_frame

EXPIRY_MS = 2500 * SWEEP_INTERVAL_SECONDS
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location /class/twk/ {{
      proxy_pass {upstream};
      proxy_http_version 1.1;
      proxy_set_header Host $host;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection "upgrade";
    }}
    location / {{ return 404; }}
  }}
}}
"""
RECORD_DATA_TITLES_SCRIPT = """
window.dataTitles = new Set();
new MutationObserver(() => window.dataTitles.add(document.querySelector("input[aria-label*=Data]")?.value))
  .observe(document, { subtree: true, childList: true, attributes: true });
"""
RECORD_SOCKET_SCRIPT = """
window.WebSocket = class extends WebSocket { constructor(...values) { super(...values); window.socket = this; } };
"""


@pytest.fixture
def table_path(tmp_path):
    build_frame().to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


def get_data_select(page):
    return page.get_by_role("combobox", name="Data").first


@contextmanager
def run_nginx(directory, port, upstream):
    (directory / "nginx.conf").write_text(NGINX_CONFIG.format(port=port, upstream=upstream))
    with subprocess.Popen([NGINX, "-p", directory, "-e", "stderr", "-c", "nginx.conf"]) as process:
        try:
            wait_until_listening(process, port, directory / "nginx.conf")
            yield
        finally:
            process.terminate()


def test_workspace_survives_reload_history_and_dropped_connection(app, open_session, server, table_path):
    app.context.add_init_script(RECORD_DATA_TITLES_SCRIPT + RECORD_SOCKET_SCRIPT)
    page = app.open_url("/results")
    app.navigate_to("Data")
    open_tab(app, "Generate")
    upload_file(app, table_path)
    page.get_by_test_id("stCheckbox").get_by_text("größe", exact=True).click()
    app.wait_until_idle()
    expect(page.get_by_role("tab", name="Columns")).to_have_attribute("aria-selected", "true")
    fill_input(app, "Clusters (K)", 4)

    page.reload()
    app.wait_until_idle()
    assert page.evaluate("[...dataTitles].filter(Boolean)") == ["Your file: mine.csv"]
    page.go_back()
    app.wait_until_idle()
    expect(get_data_select(page)).to_have_value("Your file: mine.csv")
    page.goto("about:blank")
    page.go_back()
    app.wait_until_idle()
    page.evaluate("() => { window.closedSocket = socket; socket.close(); }")
    page.wait_for_function("socket !== closedSocket && socket.readyState === WebSocket.OPEN")
    app.wait_until_idle()
    clusters_input = page.get_by_role("spinbutton", name="Clusters (K)")
    expect(clusters_input).to_have_value("4")
    page.keyboard.press("Control+z")
    expect(clusters_input).to_have_value("5")

    assert page.url == f"{server.url}/results?table=private"
    receiver = open_session(server).open_url("/results?table=private")
    expect(receiver.get_by_text("a link never carries an upload")).to_be_visible()
    expect(get_data_select(receiver)).to_have_value("Blobs")


@pytest.mark.skipif(not NGINX, reason="nginx is not installed.")
def test_hosted_server_behind_nginx_under_sub_path(serve, open_session, tmp_path, table_path):
    port = find_free_port()
    public_url = f"http://127.0.0.1:{port}/class/twk"
    limits = {"TWK_RETENTION_SECONDS": "0", "TWK_MAX_WORKSPACES": "1"}
    with serve("--public-url", public_url, env=limits) as server, run_nginx(tmp_path, port, server.url):
        app = open_session(Server(public_url, server.log))
        failed_urls = []
        app.page.on("response", lambda response: response.status >= 400 and failed_urls.append(response.url))
        page = app.open_url("/")
        upload_file(app, table_path)
        with page.expect_response(f"{public_url}/rows/*"):
            page.get_by_role("searchbox", name="Find a row").fill("3")
        app.navigate_to("Steps")
        assert page.url == f"{public_url}/steps?table=private"
        assert not failed_urls

        refused_page = open_session(app.server).open_url("/")
        expect(refused_page.get_by_text("This server is full")).to_be_visible()
        page.goto("about:blank")
        page.wait_for_timeout(EXPIRY_MS)
        page.go_back()
        expect(page.get_by_text("earlier work is no longer on the server")).to_be_visible()
