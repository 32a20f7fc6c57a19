import { existsSync, readFileSync } from "node:fs";
import { startPostgres } from "../../scripts/postgres.mjs";
import { ask } from "./contenders/sidecall.mjs";
import { createDriver, withProcess } from "./driver.mjs";

/** On disk, where a sync has its cost, and within reach of the user that PostgreSQL runs as. */
const dataFolder = "/var/tmp";
const microsecondsPerTick = 10_000;

/** Gives `work` some Sidecall nodes on a new PostgreSQL server. The first node runs the models. */
export async function withCluster(nodeCount, work) {
  const postgres = await startPostgres({ parentFolder: dataFolder });

  async function withNodes(nodes) {
    if (nodes.length < nodeCount)
      return withProcess("sidecall", { database: postgres.url }, (node) => withNodes([...nodes, node]));
    const toAll = (name) => Promise.all(nodes.map((node) => node(name)));
    const commands = {
      cpu: async () => sum(await toAll("cpu")),
      databaseCpu: () => (existsSync("/proc/self") ? cpuOfTree(postgres.pid()) : 0),
      settle: () => toAll("settle"),
      startTimes: () => nodes[0]("startTimes"),
    };
    return work(createDriver("sidecall", ask, await toAll("port"), (name) => commands[name]()));
  }

  return withNodes([]).finally(postgres.stop);
}

/** User plus system time of a process and its children, living or ended, in microseconds. Linux only. */
function cpuOfTree(pid) {
  const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
  const ticks = read(`/proc/${pid}/stat`).split(" ").slice(13, 17).map(Number);
  const children = read(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return sum(ticks) * microsecondsPerTick + sum(children.map(cpuOfTree));
}

function sum(numbers) {
  return numbers.reduce((total, each) => total + each, 0);
}
