import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/**
 * A port that stays free until it is used. It is below those that the system gives to whoever listens on port 0, and
 * each of Vitest's workers has a hundred of its own.
 */
export async function freePort() {
  const first = 20_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 100) * 100;
  const offset = randomInt(100);
  for (let step = 0; step < 100; step++) {
    const port = first + ((offset + step) % 100);
    const server = createServer().listen(port, "127.0.0.1");
    if (!(await once(server, "listening").catch(() => false))) continue;
    await once(server.close(), "close");
    return port;
  }
  throw new Error(`The hundred ports from ${first} on are all in use.`);
}
