"""Turns a call's JSON into a handler's argument, and what the handler does into an outcome."""

import asyncio
import inspect
import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from protobuf import Message, Oneof, Registry
from sidecall._api import log
from sidecall.v1.tool_pb import ToolCall

Outcome: TypeAlias = Oneof[Literal["json"], str] | Oneof[Literal["error_message"], str]

MAX_RESULT_BYTES = 256 * 1024
# Within the server's 8 KiB, at four bytes each.
MAX_ERROR_CHARACTERS = 2048

current_call: ContextVar[ToolCall] = ContextVar("current_call")
"""In a handler, the call that it answers. Its `call_id` can serve as an idempotency key."""


@dataclass
class Handler:
    function: Callable[[Any], object]
    input_type: type[Message[Any]] | None
    registry: Registry

    async def run(self, call: ToolCall) -> Outcome:
        current_call.set(call)
        registry = self.registry
        try:
            if self.input_type:
                registry = Registry(self.input_type.desc().file, registry)
                argument = self.input_type.from_json(call.input_json, ignore_unknown_fields=True, registry=registry)
            else:
                argument = json.loads(call.input_json)
        except Exception as error:
            return failure(f"The tool did not run, because its input could not be read: {error}")
        try:
            # A function that blocks must not hold up the stream.
            may_block = not inspect.iscoroutinefunction(self.function)
            result = await asyncio.to_thread(self._call, argument) if may_block else self.function(argument)
            if inspect.isawaitable(result):
                result = await result
        except (KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:
            # Even a CancelledError, which may be from something that the handler awaited. The runner can tell.
            log.info("The tool %s failed", call.name, exc_info=True)
            return failure(f"{type(error).__name__}: {error}" if str(error) else type(error).__name__)
        try:
            return success(result, registry)
        except Exception as error:
            return unusable(error)

    def _call(self, argument: object) -> object:
        try:
            return self.function(argument)
        except StopIteration as error:
            # A future cannot hold it, and would never finish.
            raise RuntimeError("the handler raised StopIteration") from error


def success(result: object, *registries: Registry) -> Outcome:
    """Raises if the result is neither a message nor a JSON value, or is too large."""
    if isinstance(result, Message):
        text = result.to_json(registry=Registry(result.desc().file, *registries))
    else:
        text = "" if result is None else json.dumps(result, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    if (size := len(text.encode())) > MAX_RESULT_BYTES:
        raise ValueError(f"the result is {size} bytes, over the limit of {MAX_RESULT_BYTES}")
    return Oneof[Literal["json"], str]("json", text)


def failure(message: str) -> Outcome:
    # Protobuf cannot carry half a character.
    text = message[:MAX_ERROR_CHARACTERS].encode(errors="replace").decode()
    return Oneof[Literal["error_message"], str]("error_message", text)


def unusable(error: Exception) -> Outcome:
    # The model must not take this for a tool that did nothing.
    return failure(f"The tool ran, but its result could not be used: {error}")
