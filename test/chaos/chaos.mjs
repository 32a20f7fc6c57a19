import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { SessionService } from "sidecall/protocol";
import { startPostgres } from "../../scripts/postgres.mjs";
import { audit } from "./audit.mjs";
import { startNode } from "./nodes.mjs";
import { startPerson } from "./person.mjs";
import { startProxy } from "./proxy.mjs";
import { effectsIn } from "./tools.mjs";

const nodeCount = 3;
const roundMs = 3_000;
const outageMs = 2_000;
/** After the last fault. More than a page's claim lasts, and less than an unclaimed call takes to time out. */
const patienceMs = 120_000;

/** Each round lets in its share of the people and then kills a node, so that every kill meets work. */
export async function runChaos({ conversations, kills }) {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-chaos-"));
  const ledger = join(folder, "ledger");
  writeFileSync(ledger, "");
  const [nodes, people, answered] = [[], [], new Map()];
  const postgres = await startPostgres();
  const proxy = await startProxy(nodes, (user, method, request) => answered.get(user).push({ method, request }));
  const leaveAll = () => {
    for (const person of people) person.leave();
  };
  try {
    while (nodes.length < nodeCount) nodes.push(await startNode(postgres.url, ledger));
    for (let round = 1; round <= kills; round++) {
      while (people.length < (conversations * round) / kills) {
        people.push(startPerson(people.length, proxy.url, ledger));
        answered.set(people.at(-1).user, []);
        await sleep((roundMs * kills) / conversations);
      }
      if (round === Math.ceil(kills / 2)) {
        await postgres.crash();
        await sleep(outageMs);
        await postgres.start();
      }
      const victim = Math.floor(Math.random() * nodeCount);
      await nodes[victim].kill();
      nodes[victim] = await startNode(postgres.url, ledger);
    }
    const patience = setTimeout(leaveAll, patienceMs);
    const finished = await Promise.all(people.map((person) => person.finished));
    clearTimeout(patience);

    // A new node has nothing in memory, so it tells what the database holds.
    nodes.push(await startNode(postgres.url, ledger));
    const read = sessionReaderOf(nodes.at(-1));
    const results = [];
    for (const [index, person] of people.entries()) {
      results.push({ answered: answered.get(person.user), session: await read(person), finished: finished[index] });
    }
    return audit(results, effectsIn(ledger));
  } finally {
    leaveAll();
    proxy.close();
    await Promise.all(nodes.map((node) => node.kill())).finally(postgres.stop);
    rmSync(folder, { recursive: true });
  }
}

function sessionReaderOf({ port }) {
  const rpc = createClient(SessionService, createConnectTransport({ baseUrl: `http://127.0.0.1:${port}` }));
  return async ({ user, sessionId }) => {
    if (!sessionId()) return undefined;
    try {
      return (await rpc.getSession({ sessionId: sessionId() }, { headers: { authorization: user } })).session;
    } catch (error) {
      if (error.code !== Code.NotFound) throw error;
    }
  };
}
