// Usage: node test/chaos/main.mjs [--conversations N] [--kills N]. It runs the package in dist/.
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { runChaos } from "./chaos.mjs";

const { values } = parseArgs({
  options: { conversations: { type: "string", default: "1000" }, kills: { type: "string", default: "50" } },
});
for (const [name, value] of Object.entries(values)) {
  if (/^[1-9]\d*$/.test(value)) continue;
  console.error(`--${name} takes a whole number from 1.`);
  process.exit(2);
}
const [conversations, kills] = [Number(values.conversations), Number(values.kills)];
// By exiting, which stops PostgreSQL and the nodes too.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`);
console.log(`${conversations} conversations on three nodes, with ${kills} SIGKILLs and a crash of PostgreSQL.`);
const { work, failures, harm } = await runChaos({ conversations, kills });
const reasons = Object.fromEntries(Object.entries(failures).map(([text, runs]) => [`of them with "${text}"`, runs]));
for (const figures of [{ seconds: Math.round(process.uptime()), ...work, ...reasons }, harm]) {
  console.log();
  for (const [name, figure] of Object.entries(figures)) console.log(`${String(figure).padStart(7)} ${name}`);
}
if (Object.values(harm).some((figure) => figure !== 0)) process.exitCode = 1;
