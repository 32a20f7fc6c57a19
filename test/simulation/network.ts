import { create, type DescMessage, type DescMethod, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, createContextValues } from "@connectrpc/connect";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import type { SessionStub } from "../../sdk/client/api.js";
import { userKey } from "../../server/commands/service.js";
import { checkAcknowledged } from "./checks.js";
import { type Host, outside } from "./clock.js";
import { checkNotStale } from "./inputs.js";
import { below } from "./random.js";
import type { NetworkFault } from "./script.js";
import type { World } from "./world.js";

/** A page's end of the network. */
export interface Line {
  host: Host;
  /** Cuts each connection that it has open. Neither end is told of a silent cut. */
  connections: Set<(silently: boolean) => void>;
  /** The last update that it was given, by session id. */
  heard: Map<string, { cursor: number; at: number }>;
  /** Whom a request with these headers is from, if anyone. */
  userOf(headers: Record<string, string> | undefined): string | undefined;
  /** It is asking who its user is. Gives the function that takes the answer. */
  onUserQuestion?(): (user: string | undefined) => void;
  reload?(): void;
}

type Frame = { message: object } | { error: ConnectError } | "end";

/** Longer than the client waits, so that its retry overtakes the first try. */
const lateMs = 22_000;
const overTheWire = (schema: DescMessage, message) => fromBinary(schema, toBinary(schema, create(schema, message)));

/** A stub whose every request goes to any server that is up, as behind a proxy with no sticky routing. */
export function createStub(world: World, line: Line): SessionStub {
  async function* stream(method: DescMethod, request, options) {
    let followed = "";
    for await (const response of exchange(world, line, method, overTheWire(method.input, request), options)) {
      if (/subscribe|poll/.test(method.localName)) {
        const { cursor, snapshot } = response.update ?? response;
        if (snapshot && request.cursor > 0) world.reached.add("a tab resumes from a snapshot");
        if (method.localName === "poll") world.reached.add("a tab polls");
        followed = request.sessionId || snapshot?.id || followed;
        line.heard.set(followed, { cursor, at: world.clock.now() });
      }
      yield response;
    }
  }
  async function unary(method: DescMethod, request, options) {
    for await (const response of stream(method, request, options)) return response;
  }
  const calls = SessionService.methods.map((method) => [
    method.localName,
    (request, options) => (method.methodKind === "unary" ? unary : stream)(method, request, options),
  ]);
  return Object.fromEntries(calls);
}

function takeFault({ networkFaults }: World, { methodKind, localName }: DescMethod): NetworkFault["kind"] | undefined {
  const index = networkFaults.findIndex(({ on }) => on === localName || (on === "any" && methodKind === "unary"));
  return index < 0 ? undefined : networkFaults.splice(index, 1)[0].kind;
}

async function* exchange(world: World, line: Line, method: DescMethod, request, { signal, timeoutMs, headers }) {
  const { clock } = world;
  const up = world.servers.filter(({ host }) => !host.isDead);
  const server = up[below(up.length)];
  if (signal?.aborted) throw new ConnectError("aborted", Code.Canceled);
  checkNotStale(world, request);
  const onUserAnswer = method.localName === "getUser" ? line.onUserQuestion() : undefined;
  if (!server || (world.browser.isOffline && line.host !== outside)) throw new ConnectError("connection refused");
  const userId = line.userOf(headers);
  const fault = takeFault(world, method);
  const serverSide = new AbortController();
  const inbox: Frame[] = [];
  let wake = (): void => {};
  let lastArrival = 0;
  let isCut = false;

  function receive(frame: Frame): void {
    inbox.push(frame);
    wake();
  }

  function reply(frame: Frame): void {
    if (isCut) return;
    lastArrival = Math.max(lastArrival + 1, clock.now() + below(20) + (fault === "reply late" ? lateMs : 0));
    clock.after(line.host, lastArrival - clock.now(), () => receive(frame));
  }

  function cut(silently = false): void {
    if (!silently) {
      reply({ error: new ConnectError("connection reset") });
      hangUp();
    }
    isCut = true;
  }

  const hangUp = (): void => void clock.after(server.host, below(20), () => serverSide.abort());

  async function serve(): Promise<void> {
    if (server.isClosing) throw new ConnectError("the server is shutting down", Code.Unavailable);
    if (!userId) throw new ConnectError("not signed in", Code.Unauthenticated);
    const values = createContextValues().set(userKey, { userId });
    const answer = server.service[method.localName](request, { values, signal: serverSide.signal });
    for await (const response of method.methodKind === "unary" ? [answer] : answer) {
      checkAcknowledged(world, method.localName, request, response, userId);
      if (fault === "reply lost") {
        world.reached.add(`the reply to ${method.localName} is lost`);
        cut();
      }
      reply({ message: overTheWire(method.output, response) });
    }
  }

  if (fault === "page reloads") clock.after(line.host, 0, () => line.reload?.());
  if (fault === "request lost" || (fault === "page reloads" && below(2) === 0)) cut();
  else {
    clock.after(server.host, fault === "request late" ? lateMs : below(20), () =>
      serve().then(
        () => reply("end"),
        (error) => reply({ error }),
      ),
    );
  }
  const abort = (): void => wake();
  const timeUp = (): void => receive({ error: new ConnectError("timed out", Code.DeadlineExceeded) });
  const deadline = timeoutMs && setTimeout(timeUp, timeoutMs);
  signal?.addEventListener("abort", abort);
  for (const end of [line, server]) end.connections.add(cut);
  try {
    for (;;) {
      if (signal?.aborted) throw new ConnectError("aborted", Code.Canceled);
      const frame = inbox.shift();
      if (frame === "end") return;
      // A token that is refused may only need a refresh.
      const isAnswer = frame && ("message" in frame || frame.error.code === Code.Unauthenticated);
      if (isAnswer && (userId || headers?.refresh !== false)) onUserAnswer?.(userId);
      if (!frame) await new Promise<void>((resolve) => (wake = resolve));
      else if ("error" in frame) throw frame.error;
      else yield frame.message;
    }
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", abort);
    for (const end of [line, server]) end.connections.delete(cut);
    hangUp();
  }
}
