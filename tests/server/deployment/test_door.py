"""The limits on how often anyone may call, by a fake clock."""

import base64

import pytest
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER
from hypothesis import given
from hypothesis import strategies as st
from starlette.exceptions import HTTPException
from starlette.requests import Request

from fedmoji.server.deployment import door
from fedmoji.server.deployment.limits import Allowance


@given(st.lists(st.floats(0, 1), max_size=60))
def test_no_pattern_of_calls_beats_the_rate_and_the_burst(gaps):
    now, allowed = 0, 0
    allowance = Allowance(2, 5, lambda: now)
    for gap in gaps:
        now += gap
        allowed += sum(allowance.take("a") for _ in range(4))
    assert min(4 * len(gaps), 5) <= allowed <= 5 + 2 * now + 1e-9
    assert allowance.take("another")


@pytest.mark.parametrize(("flooder", "answered"), [(b"stranger", 403), (b"node", 200)])
def test_a_flood_is_refused_and_another_node_at_its_address_still_gets_in(monkeypatch, flooder, answered):
    monkeypatch.setattr(door, "Allowance", lambda rate, burst: Allowance(rate, burst, lambda: 0))
    monkeypatch.setattr(door, "authenticate_node", lambda request: None)
    entrance = door.Door({b"node": 1, b"other": 2}.get)

    def status(key):
        headers = [(FLEET_HTTP_PUBLIC_KEY_HEADER.lower().encode(), base64.b64encode(key))]
        try:
            entrance.caller(Request({"type": "http", "headers": headers, "client": ("127.0.0.1", 1)}))
        except HTTPException as refusal:
            return refusal.status_code
        return 200

    statuses = [status(flooder) for _ in range(1100)]
    assert (statuses[0], statuses[-1], status(b"other")) == (answered, 429, 200)
