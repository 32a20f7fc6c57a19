// The server, in a process of its own with a small heap.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Session } from "node:inspector/promises";
import { createSidecall } from "sidecall/server";
import { offer } from "../child.mjs";
import { agentsAt } from "./agents.mjs";

const inspector = new Session();
let longestMs = 0;

/** The most CPU time that passes between two turns of the event loop. A busy machine does not add to it. */
function watchStretches() {
  const threadMs = () => {
    const { user, system } = process.threadCpuUsage();
    return (user + system) / 1_000;
  };
  let last = threadMs();
  setInterval(() => {
    longestMs = Math.max(longestMs, threadMs() - last);
    last = threadMs();
  }, 1);
}

offer({
  async start({ database, providerUrl }) {
    const sidecall = createSidecall({
      agents: agentsAt(providerUrl),
      authenticate: (request) => ({ userId: request.headers.get("authorization").slice("Bearer ".length) }),
      database,
      // Runs that meet a limit are logged, and here that is no news.
      logger: { error: (line) => /limit|whole day|too long/.test(line) || console.error(line) },
    });
    const server = createServer(sidecall.node).listen(0, "127.0.0.1");
    await once(server, "listening");
    return server.address().port;
  },
  async watch(isProfiled) {
    if (isProfiled) {
      inspector.connect();
      await inspector.post("Profiler.enable");
      await inspector.post("Profiler.start");
    }
    watchStretches();
  },
  async finish(profilePath) {
    const figures = { stretchMs: longestMs, residentMb: process.resourceUsage().maxRSS / 1_024 };
    if (profilePath) writeFileSync(profilePath, JSON.stringify((await inspector.post("Profiler.stop")).profile));
    return figures;
  },
});
