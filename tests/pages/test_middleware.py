import pytest

from pages.server.middleware import is_same_origin


@pytest.mark.parametrize(
    ("origin", "host", "server_port", "public_url", "expected"),
    [
        ("http://localhost:8501", "localhost:8501", 8501, None, True),
        ("http://localhost:3000", "localhost:8501", 8501, None, False),
        ("http://demo.invalid:8080", "demo.invalid", 8501, None, True),
        ("http://[::1]:8080", "[::1]", 8501, None, True),
        ("http://localhost:3000", "localhost", 80, None, False),
        ("http://other.invalid:8080", "demo.invalid", 8501, None, False),
        ("null", "demo.invalid", 8501, None, False),
        ("null", "", 8501, None, False),
        ("https://demo.invalid", "127.0.0.1:8501", 8501, "https://Demo.invalid:443/twk/", True),
        ("https://demo.invalid:3000", "demo.invalid", 8501, "https://demo.invalid:8443/twk", False),
    ],
)
def test_origin_check(origin, host, server_port, public_url, expected):
    assert is_same_origin(origin, host, server_port, public_url) == expected
