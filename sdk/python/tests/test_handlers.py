import asyncio
import json
from unittest.mock import Mock

import pytest
from protobuf import Oneof, Registry
from protobuf.wkt import Any
from sidecall._handlers import Handler, Outcome
from sidecall.v1.event_pb import Event
from sidecall.v1.tool_pb import ToolCall


def outcome_of(handler: Handler, value: object) -> Outcome:
    return asyncio.run(handler.run(ToolCall(input_json=json.dumps(value))))


@pytest.mark.parametrize(("error", "told"), [(KeyError("sku"), "KeyError: 'sku'"), (TimeoutError(), "TimeoutError")])
def test_an_exception_is_told_with_its_type(error: Exception, told: str) -> None:
    assert outcome_of(Handler(Mock(side_effect=error), None, Registry()), {}) == Oneof("error_message", told)


def test_unreadable_input_says_that_the_tool_did_not_run() -> None:
    function = Mock()
    outcome = outcome_of(Handler(function, Event, Registry()), {"itemId": "seven"})
    assert (outcome.field, function.called) == ("error_message", False)
    assert "did not run" in outcome.value


def test_an_any_may_hold_a_type_from_the_registry() -> None:
    packed = {"@type": "type.googleapis.com/sidecall.v1.Event", "delta": "a"}
    outcome = outcome_of(Handler(lambda same: same, Any, Registry(Event)), packed)
    assert outcome.field == "json", outcome.value
    assert json.loads(outcome.value) == packed
