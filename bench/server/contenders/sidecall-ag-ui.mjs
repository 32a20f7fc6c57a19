import { agUi } from "sidecall/ag-ui";
import { createSidecall } from "sidecall/server";
import { readEvents } from "../http.mjs";
import { languageModel } from "../model.mjs";

export function serve({ database }) {
  let users = 0;
  const { node } = createSidecall({
    agents: { bench: { model: languageModel } },
    // As with the peers, each user sends one request, to the root and with no credentials.
    authenticate: () => ({ userId: `user-${++users}` }),
    adapters: [agUi()],
    database,
  });
  return { listener: (request, response) => node(Object.assign(request, { url: "/ag-ui/bench" }), response) };
}

export function ask(connection, content, onText) {
  const body = { threadId: connection.user, runId: "run", messages: [{ id: "question", role: "user", content }] };
  return readEvents(connection, body, ({ type, delta }) => type === "TEXT_MESSAGE_CONTENT" && delta, onText);
}
