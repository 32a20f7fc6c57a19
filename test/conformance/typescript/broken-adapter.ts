// The real client with the flaw that the argument names, if any, to show that the cases catch it.
import { randomUUID } from "node:crypto";
import { Code, ConnectError } from "@connectrpc/connect";
import { adapt } from "./adapt.js";

const changing = (method, fields) => (stub) => ({
  [method]: (request, options) => stub[method]({ ...request, ...fields }, options),
});

/** The client takes the command for stored as soon as it has left, and so sends the next. */
const notAwaiting = (method) => (stub) => ({
  async [method](request, { headers }) {
    stub[method](request, { headers }).catch(() => {});
    return {};
  },
});

const takingForFinal = (code) => (stub) => ({
  sendMessage: (request, options) =>
    stub.sendMessage(request, options).catch((error) => {
      throw error.code === code ? new ConnectError("given up", Code.InvalidArgument) : error;
    }),
});

const flaws = {
  "sends each retry as a new command": (stub) => ({
    sendMessage: (request, options) => stub.sendMessage({ ...request, requestId: randomUUID() }, options),
  }),
  "takes a refused claim for a grant": (stub) => ({
    claimToolCall: (request) => stub.claimToolCall(request).catch(() => ({ cursor: 0 })),
  }),
  "forgets its cursor": changing("subscribe", { cursor: 0 }),
  "applies an update that it already has": (stub) => ({
    async *subscribe(request, options) {
      let cursor = request.cursor;
      for await (const update of stub.subscribe(request, options)) yield { ...update, cursor: ++cursor };
    },
  }),
  "ignores a snapshot once it has a cursor": (stub) => ({
    async *subscribe(request, options) {
      for await (const update of stub.subscribe(request, options)) {
        yield request.cursor ? { ...update, snapshot: undefined } : update;
      }
    },
  }),
  "forgets its mark": changing("subscribe", { mark: 0 }),
  "does not wait for a message": notAwaiting("sendMessage"),
  "does not wait for a Stop": notAwaiting("stopRun"),
  "does not wait for a decision": notAwaiting("decideApproval"),
  "does not wait for a result": notAwaiting("submitToolResult"),
  "drops a message in an outage": takingForFinal(Code.Unknown),
  "drops a message at a full queue": takingForFinal(Code.ResourceExhausted),
  "tries a refused message for ever": (stub) => ({
    sendMessage: (request, options) =>
      stub.sendMessage(request, options).catch(() => Promise.reject(new ConnectError("again", Code.Unavailable))),
  }),
  "keeps a decision behind the messages that wait": (stub) => {
    let sending: Promise<unknown>;
    return {
      sendMessage: (request, options) => (sending = stub.sendMessage(request, options)),
      decideApproval: (request, options) => sending.then(() => stub.decideApproval(request, options)),
    };
  },
  "names no request in its Stop": changing("stopRun", { withdrawnRequestIds: [] }),
  "names no turn in its Stop": changing("stopRun", { turnId: undefined }),
  "names the wrong turn in its Stop": changing("stopRun", { turnId: 0 }),
  "keeps a claim that it will not use": () => ({ releaseToolCall: async () => ({}) }),
  "ignores a call's scope": (stub) => ({
    async *subscribe(request, options) {
      for await (const update of stub.subscribe(request, options)) {
        const items = update.snapshot?.items ?? update.events.map(({ kind }) => kind.value);
        for (const { content } of items) if (content?.case === "toolCall") content.value.scope = "";
        yield update;
      }
    },
  }),
  "sends no tag for its user": changing("sendMessage", { userTag: "" }),
  "ignores Retry-After": (stub) => ({
    submitToolResult: (request, options) =>
      stub.submitToolResult(request, options).catch(() => stub.submitToolResult(request, options)),
  }),
  "loses each delta's spaces": (stub) => ({
    async *subscribe(request, options) {
      for await (const update of stub.subscribe(request, options)) {
        for (const { kind } of update.events) if (kind.case === "delta") kind.value = kind.value.trim();
        yield update;
      }
    },
  }),
  "takes an internal error for final": takingForFinal(Code.Internal),
};

const flaw = flaws[process.argv[2]];
await adapt((link) => ({ ...link, stub: () => ({ ...link.stub(), ...flaw?.(link.stub()) }) }));
