import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import type { Sidecall } from "../sidecall.js";
import { UsageError } from "./usage-error.js";

/** How long answers that are under way get to leave, once the runs are handed over. */
const drainMs = 2_000;

export function portOf(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new UsageError("--port takes a number from 0 to 65535.");
  return Number(text);
}

/** Serves until SIGINT or SIGTERM, and then hands runs over and closes. A second signal ends the process at once. */
export async function serveUntilSignal(
  sidecall: Sidecall,
  handler: RequestListener,
  { host, port, onListening }: { host: string; port: number; onListening(url: string): void },
): Promise<void> {
  // Longer than the idle time of common load balancers, which would otherwise reuse a connection as it closes.
  const server = createServer({ keepAliveTimeout: 75_000 }, handler);
  const signals = new AbortController();
  try {
    await sidecall.ready();
    await once(server.listen(port, host), "listening").catch((cause) => {
      const problem = cause.code === "EADDRINUSE" ? `Port ${port} is in use` : `Cannot listen (${cause.message})`;
      throw new Error(`${problem}. Choose another with --port.`, { cause });
    });
    const signalled = Promise.race(["SIGINT", "SIGTERM"].map((name) => once(process, name, signals)));
    onListening(`http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`);
    await signalled;
  } finally {
    signals.abort();
    const closed = new Promise((resolve) => server.close(resolve));
    await sidecall.close();
    const sweeping = setInterval(() => server.closeIdleConnections(), 20);
    await Promise.race([closed, delay(drainMs)]);
    clearInterval(sweeping);
  }
}
