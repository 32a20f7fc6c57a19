import type { Runtime } from "../../server/commands/command.js";
import type { SessionServiceImpl } from "../../server/commands/service.js";
import { createCore } from "../../server/core.js";
import { createReport } from "../../server/diagnostics.js";
import { type Host, on } from "./clock.js";
import { connectStore, type StoreLink } from "./database.js";
import { type Cluster, check, injected } from "./world.js";

export interface Server {
  host: Host;
  link: StoreLink;
  service: SessionServiceImpl;
  runtime: Runtime;
  isClosing: boolean;
  /** Resets each connection that it has open. */
  connections: Set<() => void>;
  kill(): void;
  close(): Promise<void>;
}

/** Counted, so that their queries meet faults too, but reached only when a script lowers them. */
export const highLimits = { messagesPerMinute: 1e9, commandsPerMinute: 1e9, openStreams: 1e9, tokensPerDay: 1e12 };

export function startServer(world: Cluster): Server {
  const host: Host = { name: `the server started at ${world.clock.now()} ms` };
  return on(host, () => {
    const report = createReport({ error: (line) => check(world, "quiet", isExpected(line), () => line) });
    const agents = world.createAgents();
    const link: StoreLink = { host };
    const store = connectStore(world, link);
    const core = createCore({ store, agents, report, limits: world.limits });
    const server: Server = {
      host,
      link,
      service: core.service,
      runtime: core.runtime,
      isClosing: false,
      connections: new Set(),
      kill() {
        host.isDead = true;
        for (const reset of server.connections) reset();
      },
      async close() {
        server.isClosing = true;
        await core.close();
        server.kill();
      },
    };
    return server;
  });
}

function isExpected(line: string): boolean {
  return [injected, "answer broke off", "took too long to answer"].some((words) => line.includes(words));
}
