import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import * as http from "node:http";
import * as http2 from "node:http2";
import type { AddressInfo, Server, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemClock } from "../clock.js";
import { createSidecall, type SidecallOptions } from "../sidecall.js";
import { copySqliteFile } from "../store/sqlite-file.js";
import { createAgent } from "./agent.js";

export const authorization = "ann";

/** HTTP/2's request and response are used only as far as they are like these. */
type Intercept = (request: http.IncomingMessage, response: http.ServerResponse, pass: () => void) => Promise<void>;

/** A real server on loopback. Each request goes to `intercept`, which may let it pass. */
export async function startServer(useHttp2: boolean, intercept: Intercept) {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-conformance-"));
  const [original, backup] = [join(folder, "sidecall.db"), join(folder, "backup.db")];
  let userId = "ann";
  let skippedMs = 0;
  const log: string[] = [];
  const options: SidecallOptions = {
    agents: { conformance: createAgent() },
    authenticate: (request) => (request.headers.get("authorization") === authorization ? { userId } : null),
    guards: [({ text }) => (text === "forbidden" ? { block: "Not that." } : undefined)],
    // The runner reads the session many times a second, as the same user.
    limits: { user: { commandsPerMinute: Infinity } },
    clock: { ...systemClock, now: () => Date.now() + skippedMs },
    database: original,
    logger: { error: (line) => log.push(line) },
  };
  let sidecall = createSidecall(options);

  const handle: http.RequestListener = (request, response) =>
    intercept(request, response, () => sidecall.node(request, response)).catch(() => response.destroy());
  const listener: Server = useHttp2 ? http2.createServer(handle as never) : http.createServer(handle);
  const sockets = new Set<Socket>();
  listener.on("connection", (socket) => sockets.add(socket));
  await once(listener.listen(0, "127.0.0.1"), "listening");

  function cutConnections(): void {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }

  async function restart(): Promise<void> {
    await sidecall.close();
    cutConnections();
    sidecall = createSidecall(options);
  }

  return {
    url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    /** Reaches the server past the listener, and so past the faults. */
    rpc: () => sidecall.as({ userId }),
    log,
    cutConnections,
    restart,
    backUp: (): void => copySqliteFile(original, backup),
    restore(): Promise<void> {
      options.database = backup;
      return restart();
    },
    changeUser(): void {
      userId = "bob";
    },
    skipTime(ms: number): Promise<void> {
      skippedMs += ms;
      return sidecall.sweep();
    },
    async close(): Promise<void> {
      listener.close();
      cutConnections();
      await sidecall.close();
      rmSync(folder, { recursive: true });
    },
  };
}
