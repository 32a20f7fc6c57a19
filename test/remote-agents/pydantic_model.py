from uuid import uuid4

from pydantic_ai.models.function import DeltaThinkingPart, DeltaToolCall, FunctionModel

from script import reply

KINDS = {"user-prompt": "user", "text": "text", "tool-call": "call", "tool-return": "result"}


async def stream(messages, info):
    parts = [part for message in messages for part in message.parts]
    if any(part.part_kind == "thinking" and part.signature != "signed" for part in parts):
        raise ValueError("reasoning came back without its signature")
    history = [(KINDS[part.part_kind], str(getattr(part, "content", ""))) for part in parts if part.part_kind in KINDS]
    answer = reply(history, [tool.name for tool in info.function_tools])
    if isinstance(answer, str):
        yield answer[:3]
        yield answer[3:]
        return
    yield {0: DeltaThinkingPart(content="A tool will do.", signature="signed")}
    yield {1: DeltaToolCall(name=answer[0], json_args=answer[1], tool_call_id=f"call_{uuid4().hex}")}


model = FunctionModel(stream_function=stream)
