import { create } from "@bufbuild/protobuf";
import { Code, createContextValues } from "@connectrpc/connect";
import { SessionService } from "../../../gen/ts/sidecall/v1/session_service_pb.js";
import { userKey } from "../../../server/commands/service.js";
import { outside } from "../clock.js";
import { below } from "../random.js";
import type { Server } from "../server.js";
import type { World } from "./world.js";

export const user = { userId: "ann" };
/** A server that has not answered by then may be paused or dead, and may yet act. */
const patienceMs = 5_000;

/** Has any server do something, again and again until one gives a final answer. That is `{ code }` for a refusal. */
export function onAnyServer(world: World, act: (server: Server) => Promise<object>): Promise<{ code?: Code }> {
  const { clock, servers } = world;
  return new Promise((resolve) => {
    let isAnswered = false;
    function attempt(): void {
      if (isAnswered) return;
      clock.after(outside, patienceMs, attempt);
      const server = servers[below(servers.length)];
      const answer = (outcome): void => {
        isAnswered = true;
        clock.after(outside, below(20), () => resolve(outcome));
      };
      clock.after(server.host, below(20), () => {
        if (server.isClosing) return;
        act(server).then(
          answer,
          ({ code }) => code && code !== Code.Internal && code !== Code.Unavailable && answer({ code }),
        );
      });
    }
    attempt();
  });
}

/** The request id starts with the method's name, which tells the log's reader what made an entry. */
export function request(world: World, method: string, fields: object, trusted = false) {
  const { input } = SessionService.method[method];
  const message = create(input, { requestId: `${method} ${world.requestCount++}`, ...fields });
  const context = {
    values: createContextValues().set(userKey, { ...user, trusted }),
    signal: new AbortController().signal,
  };
  return onAnyServer(world, ({ service }) => service[method](message, context));
}
