import { once } from "node:events";
import { createInterface } from "node:readline";
import { Code, createClient } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import { SessionService } from "sidecall/protocol";
import type { Link } from "../../../sdk/client/api.js";
import { linkFromStub } from "../../../sdk/client/connect-link.js";
import { createOverlay } from "../../../sdk/client/overlay.js";
import type { ChatItem } from "../../../sdk/client/state.js";
import { tools } from "../../../server/conformance/tools.js";
import { webTransport } from "../../web-transport.js";

const report = (json: object): void => console.log(JSON.stringify(json));
const codeName = (error: unknown): string => codeToString(error.code ?? Code.Unknown);
const enumName = (prefix: string, name: string): string => `${prefix}_${name.toUpperCase().replaceAll("-", "_")}`;

/** The client's names for the protocol's errors. It raises "stopped" by itself too, with no code. */
const errorsByReason = {
  stopped: { errorCode: "failed_precondition", errorReason: "ERROR_REASON_WITHDRAWN" },
  "user-changed": { errorCode: "failed_precondition", errorReason: "ERROR_REASON_USER_CHANGED" },
  blocked: { errorCode: "invalid_argument", errorReason: "ERROR_REASON_BLOCKED" },
  "rate-limited": { errorCode: "resource_exhausted", errorReason: "ERROR_REASON_RATE_LIMITED" },
  "storage-full": { errorReason: "ERROR_REASON_STORAGE_FULL" },
  "origin-not-allowed": { errorReason: "ERROR_REASON_ORIGIN_NOT_ALLOWED" },
};

const handlers = {
  echo: (input) => input,
  guarded: (input) => input,
  fail: ({ text }) => Promise.reject(new Error(text)),
  flood: ({ text }) => ({ text: text.repeat(3_000_000) }),
  async hang(input, { callId, signal }) {
    await once(signal, "abort");
    report({ handlerAborted: { callId, input } });
  },
};

/** Turns an item of the store back into ProtoJSON, as far as the cases look. */
function itemJson(item: ChatItem) {
  const { id, type, status = "complete", role, text, callId, name } = item;
  if (type === "tool")
    return { id, state: "ITEM_STATE_COMPLETE", toolCall: { callId, name, state: enumName("TOOL_CALL_STATE", status) } };
  const content = type === "message" && { message: { role: enumName("ROLE", role), text } };
  return { id, state: enumName("ITEM_STATE", status), ...content };
}

type Alter = (link: Link, baseUrl: string) => Link;

function open({ baseUrl, protocol, authorization, sessionId, stalls }, alter: Alter) {
  // Cases count streams and snapshots, so the client must not take a slow machine for a proxy that buffers.
  // Its only interval is the watchdog that would.
  if (!stalls) globalThis.setInterval = () => undefined;
  // The store has a refusal's words but not its code.
  let lastError: unknown;
  const useBinaryFormat = protocol === "PROTOCOL_CONNECT_BINARY";
  const transport = webTransport({ baseUrl, useBinaryFormat });
  const link = alter(linkFromStub(createClient(SessionService, transport)), baseUrl);
  const stub = link.stub();
  async function* subscribe(request, options) {
    try {
      yield* stub.subscribe(request, options);
    } catch (error) {
      lastError = error;
      throw error;
    }
  }
  const overlay = createOverlay(
    { ...link, stub: () => ({ ...stub, subscribe }) },
    { sessionId, headers: () => ({ authorization }) },
  );

  overlay.tools.register(tools.ask);
  for (const [name, handler] of Object.entries(handlers)) {
    overlay.tools.register(tools[name], (input, context) => {
      report({ handlerStarted: { callId: context.callId, input } });
      return handler(input, context);
    });
  }
  // The store hands out the whole timeline each time.
  overlay.getStore().subscribe(({ items, run, connection }) => {
    const state = run === "idle" ? undefined : enumName("RUN_STATE", run);
    report({ snapshot: { items: items.map(itemJson), run: { state } } });
    if (connection === "refused") report({ followError: codeName(lastError) });
  });
  overlay.connect();
  return overlay;
}

/** Drives the real client until stdin ends. `alter` gives it another link: the light one, or a broken one. */
export async function adapt(alter: Alter): Promise<void> {
  let overlay: ReturnType<typeof open>;

  async function perform({ open: options, send, decide, answer, stop }): Promise<void> {
    if (options) overlay = open(options, alter);
    if (send) await overlay.send(send);
    if (decide) await (decide.approved ? overlay.approve(decide.callId) : overlay.deny(decide.callId, decide.reason));
    if (answer) await overlay.tools.submitResult(answer.callId, { result: answer.result });
    if (stop) await overlay.stop();
  }

  for await (const line of createInterface(process.stdin)) {
    const { id, ...command } = JSON.parse(line);
    perform(command).then(
      () => report({ done: { id } }),
      (error) => report({ done: { id, errorCode: codeName(error), ...errorsByReason[error.reason] } }),
    );
  }
  overlay?.dispose();
}
