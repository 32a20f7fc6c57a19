import { type AGUIEvent, EventType } from "@ag-ui/core";
import { EventSchema } from "@ag-ui/core/schemas";
import { isJsonObject } from "../../../../sdk/contract/schema.js";
import { checkPlain } from "../../../json.js";
import { problemsIn, untilFirstFault } from "../input.js";
import { malformed } from "./faults.js";

/** Events that change nothing here are not checked, so a later version of AG-UI may add any. */
const typesRead = new Set<string>(
  Object.values(EventType).filter((type) => !/^(RAW|STEP_|SUBAGENT_|REASONING_(START|END))/.test(type)),
);

/** For these, null is a value. For any other field, servers before AG-UI 1.0 wrote it to mean "absent". */
const nullable = ["snapshot", "value"];

/** The checked events of one stream, with each chunk spelled out as a start, content and an end. */
export async function* eventsOf(stream: AsyncIterable<unknown>): AsyncGenerator<AGUIEvent> {
  let open: Chunked | undefined;
  for await (const json of stream) {
    const event = readEvent(json);
    if (!event) continue;
    const chunk = chunkOf(event);
    const goesOn = open && chunk?.type === open.type && (chunk.id ?? open.id) === open.id;
    if (open && !goesOn && (chunk || !interleaves(event))) {
      yield open.end;
      open = undefined;
    }
    if (!chunk) {
      yield event;
      continue;
    }
    if (!open) {
      open = chunk.begin();
      yield open.start;
    }
    if (chunk.delta) yield open.content(chunk.delta);
  }
}

function readEvent(json: unknown): AGUIEvent | undefined {
  if (!isJsonObject(json) || typeof json.type !== "string") throw malformed("an event has no type");
  // Reasoning had these names, and no ids, before AG-UI 1.0.
  if (json.type === "THINKING_TEXT_MESSAGE_CONTENT") {
    return readEvent({ type: EventType.REASONING_MESSAGE_CHUNK, messageId: "thinking", delta: json.delta });
  }
  if (!typesRead.has(json.type)) return undefined;
  const given = Object.entries(json).filter(([name, value]) => value !== null || nullable.includes(name));
  const { data, error } = EventSchema.safeParse(Object.fromEntries(given), untilFirstFault);
  if (error) throw malformed(`${json.type}: ${problemsIn(error)}`);
  try {
    checkPlain(json.type, { ...data, rawEvent: undefined });
  } catch (cause) {
    throw malformed(cause);
  }
  return data as AGUIEvent;
}

/** Whether an event may come between two chunks of one message or call. */
function interleaves({ type }: AGUIEvent): boolean {
  return /^(STATE_|ACTIVITY_|CUSTOM|REASONING_ENCRYPTED)/.test(type);
}

interface Chunked {
  type: EventType;
  id: string;
  start: AGUIEvent;
  content(delta: string): AGUIEvent;
  end: AGUIEvent;
}

function chunkOf(event: AGUIEvent): { type: EventType; id?: string; delta?: string; begin(): Chunked } | undefined {
  const { type } = event;
  const given = (field: string, value: string | undefined): string => {
    if (value === undefined) throw malformed(`the first ${type} has no ${field}`);
    return value;
  };
  if (type === EventType.TOOL_CALL_CHUNK) {
    const begin = (): Chunked => {
      const toolCallId = given("toolCallId", event.toolCallId);
      const toolCallName = given("toolCallName", event.toolCallName);
      return {
        type,
        id: toolCallId,
        start: { type: EventType.TOOL_CALL_START, toolCallId, toolCallName, parentMessageId: event.parentMessageId },
        content: (delta) => ({ type: EventType.TOOL_CALL_ARGS, toolCallId, delta }),
        end: { type: EventType.TOOL_CALL_END, toolCallId },
      };
    };
    return { type, id: event.toolCallId, delta: event.delta, begin };
  }
  if (type !== EventType.TEXT_MESSAGE_CHUNK && type !== EventType.REASONING_MESSAGE_CHUNK) return undefined;
  const begin = (): Chunked => {
    const messageId = given("messageId", event.messageId);
    return event.type === EventType.TEXT_MESSAGE_CHUNK
      ? {
          type,
          id: messageId,
          start: { type: EventType.TEXT_MESSAGE_START, messageId, role: event.role },
          content: (delta) => ({ type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta }),
          end: { type: EventType.TEXT_MESSAGE_END, messageId },
        }
      : {
          type,
          id: messageId,
          start: { type: EventType.REASONING_MESSAGE_START, messageId, role: "reasoning" },
          content: (delta) => ({ type: EventType.REASONING_MESSAGE_CONTENT, messageId, delta }),
          end: { type: EventType.REASONING_MESSAGE_END, messageId },
        };
  };
  return { type, id: event.messageId, delta: event.delta, begin };
}
