import assert from "node:assert/strict";
import { Agent } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withChild } from "../child.mjs";
import { withFolder } from "../install.mjs";
import { nowMs } from "../meters.mjs";
import { answerTo, questionFor } from "./script.mjs";

/** Gives `work` a new server of one contender, with an empty database. */
export async function withServer(name, work, providerUrl) {
  const { ask } = await import(`./contenders/${name}.mjs`);
  return withFolder((folder) =>
    withProcess(name, { database: join(folder, "bench.db"), providerUrl }, async (command) =>
      work(createDriver(name, ask, [await command("port")], command)),
    ),
  );
}

export function withProcess(name, options, work) {
  return withChild(new URL("process.mjs", import.meta.url), [name, JSON.stringify(options)], work);
}

/** Questions go to the first of `ports`, and Sidecall's answers are read from the last. */
export function createDriver(name, ask, ports, command) {
  let lastId = 0;

  /** One user, on a connection of their own, asks one question and reads the whole answer. */
  async function turn(plan, onWholeText) {
    const script = { ...plan, id: ++lastId };
    const expected = answerTo(script);
    const { connection, sockets } = connect(ports, `user-${script.id}`);
    const arrivals = [];
    const askedAt = nowMs();
    let received = "";
    await ask(connection, questionFor(script), (text) => {
      received = text;
      arrivals.push({ at: nowMs(), length: text.length });
      if (text.length >= expected.length) onWholeText?.();
    });
    assert.equal(received, expected, `${name} delivered the wrong text`);
    const bytesDown = sockets.reduce((sum, socket) => sum + socket.bytesRead, 0);
    const bytesUp = sockets.reduce((sum, socket) => sum + socket.bytesWritten, 0);
    connection.agent.destroy();
    return { id: script.id, askedAt, arrivals, bytesDown, bytesUp };
  }

  /** Paced streams start spread over a second, so that their deltas do not fall due together. */
  function load({ streams, ...plan }, onWholeText) {
    const spreadMs = plan.intervalMs ? 1_009 : 0;
    const start = (_, index) => sleep((index * spreadMs) / streams).then(() => turn(plan, onWholeText));
    return Promise.all(Array.from({ length: streams }, start));
  }

  return { command, turn, load, connect: (user) => connect(ports, user).connection };
}

function connect(ports, user) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const sockets = [];
  agent.createConnection = (...args) => {
    sockets.push(Agent.prototype.createConnection.apply(agent, args));
    return sockets.at(-1);
  };
  return { connection: { port: ports[0], readingPort: ports.at(-1), agent, user }, sockets };
}
