import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { billRows } from "./bill/rows.mjs";
import { browserRows } from "./browser/rows.mjs";
import { clientRows } from "./client/rows.mjs";
import { consoleRows } from "./console/rows.mjs";
import { historyRows } from "./history/rows.mjs";
import { languageRows } from "./languages/rows.mjs";
import { neighbourRows } from "./neighbours/rows.mjs";
import { outlineRows } from "./outline/rows.mjs";
import { report } from "./report.mjs";
import { serverRows } from "./server/rows.mjs";
import { setupRows } from "./setup/rows.mjs";
import { sizeRows } from "./size/rows.mjs";
import { turnRows } from "./turns/rows.mjs";

// A row shows one figure of a workload, which is a function that runs one contender once, checks its
// output and gives its figures by name. Rows that share a workload share its runs, so the row with the
// most contenders comes first.
const allRows = [
  serverRows,
  historyRows,
  clientRows,
  languageRows,
  turnRows,
  billRows,
  neighbourRows,
  browserRows,
  outlineRows,
  consoleRows,
  sizeRows,
  setupRows,
].flat();

const usage = `Usage: npm run bench -- [row ...] [--runs N] [--only NAME] [--profile]

  --runs N     How many runs each median is taken from. Default: 3. Memory and size hardly vary, and run once.
  --only NAME  Measures one contender, such as sidecall, and so compares nothing.
  --profile    Writes CPU profiles of Sidecall's server (paced, provider, history, burst and neighbour) and page (Chromium), which slows them.

Rows (default: all):
${allRows.map((row) => `  ${row.name.padEnd(17)}${row.title}`).join("\n")}`;

const { rows, runs, only, profile } = readArguments();
const results = new Map();
const behind = [];

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}. Medians of ${runs}.`);
for (const row of rows) {
  const contenders = contendersOf(row);
  if (contenders.length === 0) continue;
  const samples = results.get(row.workload) ?? (await sample(row.workload, contenders, row.isSteady ? 1 : runs));
  results.set(row.workload, samples);
  const { isBehind } = report(row, new Map(contenders.map((name) => [name, samples.get(name)])));
  if (isBehind && row.goal) behind.push(row.name);
}
if (behind.length > 0) {
  console.error(`\nSidecall is behind the best peer on: ${behind.join(", ")}.`);
  process.exitCode = 1;
}

function contendersOf(row) {
  return row.contenders.filter((name) => !only || name === only);
}

/** Contenders take turns, so that a busy spell on the machine does not fall on one of them. */
async function sample(workload, contenders, count) {
  const samples = new Map(contenders.map((name) => [name, []]));
  for (let run = 0; run < count; run++) {
    for (const name of contenders) samples.get(name).push(await workload(name, { profile }));
  }
  return samples;
}

function readArguments() {
  const { values, positionals } = parseOrRefuse();
  if (values.help) {
    console.log(usage);
    process.exit(0);
  }
  const unknown = positionals.find((name) => !allRows.some((row) => row.name === name));
  if (unknown) refuse(`There is no row named "${unknown}".`);
  if (!/^[1-9]\d*$/.test(values.runs)) refuse("--runs takes a whole number from 1.");
  const rows = allRows.filter((row) => positionals.length === 0 || positionals.includes(row.name));
  const names = new Set(rows.flatMap((row) => row.contenders));
  if (values.only && !names.has(values.only)) refuse(`--only takes one of: ${[...names].join(", ")}.`);
  return { ...values, rows, runs: Number(values.runs) };
}

function parseOrRefuse() {
  const options = {
    runs: { type: "string", default: "3" },
    only: { type: "string" },
    profile: { type: "boolean" },
    help: { type: "boolean" },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    refuse(error.message);
  }
}

function refuse(reason) {
  console.error(`${reason}\n\n${usage}`);
  process.exit(2);
}
