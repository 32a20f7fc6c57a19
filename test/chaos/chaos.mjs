import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres } from "../../scripts/postgres.mjs";
import { audit } from "./audit.mjs";
import { readSession, subagentsIn } from "./clients.mjs";
import { startNode } from "./nodes.mjs";
import { startPerson } from "./person.mjs";
import { startProxy } from "./proxy.mjs";
import { linesIn } from "./tools.mjs";
import { startWorker } from "./worker.mjs";

const nodeCount = 3;
const roundMs = 3_000;
const outageMs = 2_000;
/** After the last fault. More than a page's claim lasts, and less than an unclaimed call takes to time out. */
const patienceMs = 120_000;
/** Enough for another node to stop a subagent that a dead one did not. */
const relayMs = 4_000;

/** Each round lets in its share of the people and then kills a node, so that every kill meets work. */
export async function runChaos({ conversations, kills }) {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-chaos-"));
  const [ledger, queue] = [join(folder, "ledger"), join(folder, "queue")];
  for (const file of [ledger, queue]) writeFileSync(file, "");
  const [nodes, people, answered] = [[], [], new Map()];
  const postgres = await startPostgres();
  const proxy = await startProxy(nodes, (user, method, request) => answered.get(user).push({ method, request }));
  const worker = startWorker(proxy.url, queue);
  const leaveAll = () => {
    for (const person of people) person.leave();
  };
  try {
    while (nodes.length < nodeCount) nodes.push(await startNode(postgres.url, ledger, queue));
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
      nodes[victim] = await startNode(postgres.url, ledger, queue);
    }
    const patience = setTimeout(leaveAll, patienceMs);
    const finished = await Promise.all(people.map((person) => person.finished));
    clearTimeout(patience);
    await sleep(relayMs);

    // A new node has nothing in memory, so it tells what the database holds.
    nodes.push(await startNode(postgres.url, ledger, queue));
    const read = (user, sessionId) =>
      sessionId && readSession(`http://127.0.0.1:${nodes.at(-1).port}`, user, sessionId);
    const results = [];
    for (const [index, { user, sessionId }] of people.entries()) {
      results.push({ answered: answered.get(user), session: await read(user, sessionId()), finished: finished[index] });
    }
    const subagents = [];
    for (const { user, sessionId } of await subagentsIn(postgres.url)) subagents.push(await read(user, sessionId));
    return audit(results, linesIn(ledger), subagents);
  } finally {
    leaveAll();
    worker.stop();
    proxy.close();
    await Promise.all(nodes.map((node) => node.kill())).finally(postgres.stop);
    rmSync(folder, { recursive: true });
  }
}
