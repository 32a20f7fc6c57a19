import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import * as http from "node:http";
import * as http2 from "node:http2";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import Database from "better-sqlite3";
import { SessionService } from "sidecall/protocol";
import { createSidecall } from "sidecall/server";
import { createAgent } from "./agent.js";

export const authorization = "ann";

/** A real server on loopback. Each request goes to `intercept`, which may let it pass. */
export async function startServer(useHttp2: boolean, intercept: (request, response, pass: () => void) => void) {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-conformance-"));
  const backup = join(folder, "backup.db");
  let userId = "ann";
  const options = {
    agents: { conformance: createAgent() },
    authenticate: (request) => (request.headers.get("authorization") === authorization ? { userId } : null),
    guards: [({ text }) => (text === "forbidden" ? { block: "Not that." } : undefined)],
    // The runner reads the session many times a second, as the same user.
    limits: { user: { commandsPerMinute: Infinity } },
    database: join(folder, "sidecall.db"),
  };
  let sidecall = createSidecall(options);

  const sockets = new Set<Socket>();
  const listener = (useHttp2 ? http2 : http).createServer((request, response) =>
    intercept(request, response, () => sidecall.node(request, response)),
  );
  listener.on("connection", (socket) => sockets.add(socket));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${listener.address().port}`;

  function cutConnections(): void {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }

  async function restart(): Promise<void> {
    await sidecall.close();
    cutConnections();
    sidecall = createSidecall(options);
  }

  const direct = (input, init) => {
    init.headers.set("authorization", authorization);
    return sidecall.fetch(new Request(input, init));
  };

  return {
    url,
    /** Reaches the server past the listener, and so past the faults. */
    rpc: createClient(SessionService, createConnectTransport({ baseUrl: url, fetch: direct })),
    cutConnections,
    restart,
    backUp(): void {
      const database = new Database(options.database);
      database.prepare("VACUUM INTO ?").run(backup);
      database.close();
    },
    restore(): Promise<void> {
      options.database = backup;
      return restart();
    },
    changeUser(): void {
      userId = "bob";
    },
    sweep: () => sidecall.sweep(),
    async close(): Promise<void> {
      listener.close();
      cutConnections();
      await sidecall.close();
      rmSync(folder, { recursive: true });
    },
  };
}
