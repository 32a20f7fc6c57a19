import { create, toBinary } from "@bufbuild/protobuf";
import {
  GetUserResponseSchema,
  ItemState,
  Role,
  RunState,
  SendMessageResponseSchema,
  UpdateSchema,
} from "sidecall/protocol";
import { createChatOverlay } from "sidecall/react";
import { endOfStream, envelope } from "../../envelope.mjs";

export function record({ kind, history, deltas }) {
  const messages = [...history, { role: "user", text: "Go on." }];
  const turnId = messages.length;
  const itemId = turnId + 1;
  const items = messages.map(({ role, text }, index) => ({
    id: index + 1,
    turnId: index + 1 - (index % 2),
    state: ItemState.COMPLETE,
    content: messageContent(role === "user" ? Role.USER : Role.ASSISTANT, text),
  }));
  const answer = (state, text) => {
    const content = kind === "text" ? messageContent(Role.ASSISTANT, text) : widgetContent(text);
    return { case: "item", value: { id: itemId, turnId, state, content } };
  };
  // A widget ends with its validated props, all over again.
  const end =
    kind === "text" ? { case: "end", value: ItemState.COMPLETE } : answer(ItemState.COMPLETE, deltas.join(""));
  let cursor = 0;
  const frame = (update) => envelope(encode(UpdateSchema, { ...update, cursor: ++cursor }));
  const event = (kind) => frame({ events: [{ kind, itemId: /delta|end/.test(kind.case) ? itemId : 0 }] });
  const snapshot = { id: "session", items, run: { turnId, state: RunState.RUNNING }, cursor: 1 };
  const replies = {
    GetUser: encode(GetUserResponseSchema, { userTag: "user" }),
    SendMessage: encode(SendMessageResponseSchema, { sessionId: snapshot.id, cursor: snapshot.cursor }),
  };

  return {
    unary(url) {
      const reply = replies[url.split("/").at(-1)];
      return reply && new Response(reply, { headers: unaryHeaders });
    },
    stream: {
      contentType: "application/connect+proto",
      opening: [frame({ snapshot, caughtUp: true }), event(answer(ItemState.STREAMING, ""))],
      deltas: deltas.map((text) => event({ case: "delta", value: text })),
      closing: [
        event(end),
        event({ case: "run", value: { turnId, state: RunState.COMPLETED } }),
        envelope(Buffer.from("{}"), endOfStream),
      ],
    },
  };
}

export async function receive({ kind }, onValue) {
  const overlay = createChatOverlay({ widgets: [{ name: "Table" }] });
  const read = ({ items }) => items.at(-1)?.[kind];
  overlay.getStore().subscribe((state) => onValue(read(state)));
  await overlay.send("Go on.");
  const state = await overlay.whenIdle();
  overlay.dispose();
  return { value: read(state), messageCount: state.items.length };
}

const unaryHeaders = { "content-type": "application/proto" };

function messageContent(role, text) {
  return { case: "message", value: { role, text } };
}

function widgetContent(propsJson) {
  return { case: "widget", value: { name: "Table", propsJson } };
}

function encode(schema, message) {
  return toBinary(schema, create(schema, message));
}
