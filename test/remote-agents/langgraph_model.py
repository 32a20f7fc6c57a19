from uuid import uuid4

from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from script import reply


def entry_of(message):
    kind = {"human": "user", "tool": "result"}.get(message.type) or ("call" if message.tool_calls else "text")
    return kind, message.text


class StandIn(BaseChatModel):
    @property
    def _llm_type(self):
        return "stand-in"

    def bind_tools(self, tools, **_):
        return self.bind(tools=[tool["name"] if isinstance(tool, dict) else tool.name for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return generate_from_stream(self._stream(messages, **options))

    def _stream(self, messages, stop=None, run_manager=None, tools=(), **_):
        answer = reply([entry_of(message) for message in messages], tools)
        if isinstance(answer, str):
            chunks = [AIMessageChunk(content=answer[:3]), AIMessageChunk(content=answer[3:])]
        else:
            start = {"index": 0, "id": f"call_{uuid4().hex}", "name": answer[0], "args": ""}
            rest = {"index": 0, "id": None, "name": None, "args": answer[1]}
            chunks = [AIMessageChunk(content="", tool_call_chunks=[each]) for each in (start, rest)]
        yield from (ChatGenerationChunk(message=chunk) for chunk in chunks)


model = StandIn()
