import json

from sidecall import TextDelta
from sidecall._timeline import Timeline
from sidecall.v1.event_pb import Event, Update


def update(**fields: object) -> Update:
    return Update.from_json(json.dumps(fields))


def said(item_id: int, text: str, state: str = "COMPLETE") -> dict[str, object]:
    return {"id": item_id, "state": f"ITEM_STATE_{state}", "message": {"role": "ROLE_ASSISTANT", "text": text}}


def test_a_snapshot_hands_out_only_what_it_changes() -> None:
    timeline = Timeline(None)
    timeline.apply(update(events=[{"item": said(1, "kept")}, {"item": said(2, "gone")}]))
    timeline.news.clear()
    timeline.apply(update(snapshot={"items": [said(1, "kept"), said(3, "new"), said(4, "half", "STREAMING")]}))
    expected = [{"removal": {"itemIds": [2]}}, {"item": said(3, "new")}]
    assert list(timeline.news) == [Event.from_json(json.dumps(event)) for event in expected]


def test_text_is_told_once_across_a_snapshot() -> None:
    deltas: list[TextDelta] = []
    timeline = Timeline(deltas.append)
    timeline.apply(update(events=[{"item": said(1, "a", "STREAMING")}, {"itemId": 1, "delta": "🥾"}]))
    timeline.apply(update(snapshot={"items": [said(1, "a🥾c", "STREAMING")]}))
    timeline.apply(update(events=[{"itemId": 1, "delta": "d"}, {"itemId": 9, "delta": "?"}]))
    assert not timeline.news
    timeline.apply(update(events=[{"itemId": 1, "end": "ITEM_STATE_COMPLETE"}]))
    assert [delta.text for delta in deltas] == ["a", "🥾", "c", "d"]
    assert list(timeline.news) == [Event.from_json(json.dumps({"item": said(1, "a🥾cd")}))]


def test_a_title_and_feedback_are_applied_and_leave_earlier_versions_alone() -> None:
    timeline = Timeline(lambda _: None)
    liked = {"rating": "RATING_UP"}
    timeline.apply(update(snapshot={"title": "Boots", "items": [said(1, "a")]}))
    timeline.apply(update(events=[{"title": "Boots"}, {"title": "Socks"}, {"itemId": 9, "feedback": {}}]))
    timeline.apply(update(events=[{"itemId": 1, "feedback": liked}, {"itemId": 1, "feedback": {}}]))
    plain, rated = {"item": said(1, "a")}, {"item": {**said(1, "a"), "feedback": liked}}
    assert list(timeline.news) == update(events=[plain, {"title": "Boots"}, {"title": "Socks"}, rated, plain]).events


def test_a_handoff_is_handed_out_once_for_each_change() -> None:
    timeline = Timeline(None)
    waiting, held = ({"handoff": {"state": f"HANDOFF_STATE_{state}"}} for state in ("WAITING", "HELD"))
    timeline.apply(update(snapshot=waiting))
    timeline.apply(update(events=[waiting, held]))
    assert list(timeline.news) == update(events=[waiting, held]).events


def test_a_form_waits_for_a_person_while_its_tool_runs() -> None:
    timeline = Timeline(None)
    for state, is_at_rest in [("REQUESTED", True), ("SUCCEEDED", False)]:
        call = {"mode": "TOOL_MODE_HUMAN", "state": f"TOOL_CALL_STATE_{state}", "form": {"message": "Which?"}}
        timeline.apply(update(events=[{"item": {"id": 1, "toolCall": call}}, {"run": {"state": "RUN_STATE_RUNNING"}}]))
        assert timeline.is_at_rest() == is_at_rest


def test_progress_hands_out_its_call_again_and_leaves_the_last_as_it_was() -> None:
    call = {"id": 1, "state": "ITEM_STATE_COMPLETE", "toolCall": {"name": "export"}}
    timeline = Timeline(None)
    timeline.apply(update(events=[{"item": call}, {"itemId": 1, "progress": {"share": 0.4}}]))
    expected = [call, {**call, "toolCall": {"name": "export", "progress": {"share": 0.4}}}]
    assert list(timeline.news) == [Event.from_json(json.dumps({"item": item})) for item in expected]
