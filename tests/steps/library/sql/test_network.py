import pytest

from jobyard.steps.network import is_local_host


@pytest.mark.parametrize(
    "host",
    [
        *("", "localhost", "a.LOCALHOST.", "127.8.0.1", "127.1", "0x7f000001", "2130706433", "0177.0.0.1"),
        *("0", "0.0.0.0", "169.254.0.1", "::", "::1", "fe80::1%eth0", "::ffff:127.0.0.1", "64:ff9b::7f00:1"),
    ],
)
def test_local_hosts(host):
    assert is_local_host(host)


@pytest.mark.parametrize(
    "host", ["localhost.example.com", "10.0.0.1", "2001:db8::1", "::ffff:10.0.0.1", "bücher"]
)
def test_other_hosts(host):
    assert not is_local_host(host)
