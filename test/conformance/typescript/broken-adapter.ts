// The real client with the flaw that the argument names, if any, to show that the cases catch it.
import { randomUUID } from "node:crypto";
import { adapt } from "./adapt.js";

const flaws = {
  "sends each retry as a new command": (stub) => ({
    sendMessage: (request, options) => stub.sendMessage({ ...request, requestId: randomUUID() }, options),
  }),
  "takes a refused claim for a grant": (stub) => ({
    claimToolCall: (request) => stub.claimToolCall(request).catch(() => ({ cursor: 0 })),
  }),
  "forgets its cursor": (stub) => ({
    subscribe: (request, options) => stub.subscribe({ ...request, cursor: 0 }, options),
  }),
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
};

const flaw = flaws[process.argv[2]];
await adapt((link) => ({ ...link, stub: () => ({ ...link.stub(), ...flaw?.(link.stub()) }) }));
