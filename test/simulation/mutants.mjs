// Shows that the simulation has teeth. Each mutant breaks one guarantee in the real source, as Vite loads it, and the
// simulation must then fail and name that guarantee. No file is changed.
// Usage: node test/simulation/mutants.mjs [words from a mutant's name, or "waits/" for those of that simulation]...
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startVitest } from "vitest/node";
import { waitMutants } from "./waits/mutants.mjs";

const mutants = [
  ...waitMutants.map((mutant) => ({ ...mutant, simulation: "waits/waits" })),
  {
    name: "a command is acknowledged before its commit",
    file: "server/runtime/journal.ts",
    from: "return (await commit(written.append)) ? written : undefined;",
    to: "if (change.request) { commit(written.append).catch(() => {}); return { state: written.state, append: {} }; } return (await commit(written.append)) ? written : undefined;",
    breaks: "each acknowledged command is in the log",
  },
  {
    name: "a retried message gets a new request id",
    file: "sdk/client/sender.ts",
    from: "const target = { requestId, ",
    to: "const target = { requestId: method === 'sendMessage' ? randomId() : requestId, ",
    breaks: "each acknowledged command is in the log",
  },
  {
    name: "Stop leaves a waiting run as it is",
    file: "server/engine/run.ts",
    from: "if (!isActive(change.state)) return;",
    to: "if (change.state.run?.state !== RunState.RUNNING) return;",
    breaks: "each acknowledged command is in the log",
  },
  {
    name: "a second tab can claim a claimed call",
    file: "server/engine/claims.ts",
    from: "checkRequested(change, call);\n    start(change, id);",
    to: "start(change, id);",
    breaks: "each effect happens at most once",
  },
  {
    name: "a lost call is repeated whatever its effect",
    file: "server/engine/calls.ts",
    from: "!details?.policy?.repeatable || ",
    to: "",
    breaks: "each effect happens at most once",
  },
  {
    name: "a backend call starts while it awaits approval",
    file: "server/engine/run.ts",
    from: "state === ToolCallState.REQUESTED && !runByProvider",
    to: "[ToolCallState.REQUESTED, ToolCallState.AWAITING_APPROVAL].includes(state) && !runByProvider",
    breaks: "nothing runs unapproved",
  },
  {
    name: "a denial is taken for an approval",
    file: "server/engine/calls.ts",
    from: "const next = approved",
    to: "const next = true",
    breaks: "nothing runs unapproved",
  },
  {
    name: "a call that started is said to be cancelled",
    file: "server/engine/calls.ts",
    from: "hasStarted(change, id) ? ToolCallState.OUTCOME_UNKNOWN : state",
    to: "state",
    breaks: "a call's outcome is true to its effect",
  },
  {
    name: "a job writes after it has lost its lease",
    file: "server/runtime/output.ts",
    from: " && holdsLease(change.state, this.token)",
    to: "",
    breaks: "only the holder of a step's lease writes its output",
  },
  {
    name: "output is dropped when its append is tried again",
    file: "server/runtime/output.ts",
    from: "writes ??= this.waiting.splice(",
    to: "writes = this.waiting.splice(",
    breaks: "a message is what the person or the model said",
  },
  {
    name: "a cancelled call has no result in the prompt",
    file: "server/models/prompt.ts",
    from: "results.push(",
    to: 'if (!output.value.startsWith("Cancelled")) results.push(',
    breaks: "each prompt is well formed",
  },
  {
    name: "a step that has lost its lease reads a later step's answer",
    file: "server/runtime/log-reader.ts",
    from: "Math.min(before, state.control.lastItemId + 1)",
    to: "Math.min(before, 2 ** 31)",
    breaks: "each prompt is well formed",
  },
  {
    name: "a command writes to a deleted session",
    file: "server/commands/command.ts",
    from: 'if (phaseOf(change.state) === "deleted") throw missingSession();',
    to: "",
    breaks: "a deleted session stays deleted",
  },
  {
    name: "a catch-up skips an entry",
    file: "server/runtime/log-reader.ts",
    from: "store.entriesAfter(state.id, cursor,",
    to: "store.entriesAfter(state.id, cursor + 1,",
    breaks: "a tab shows the fold of the log at its cursor",
  },
  {
    name: "a tab never notices a silent connection",
    file: "sdk/client/follower.ts",
    from: "if (Date.now() < deadline) return;",
    to: "return;",
    breaks: "each tab shows the whole log",
  },
  {
    name: "a lease sets no wake time",
    file: "server/engine/deadlines.ts",
    from: "...state.control.leases.map((lease) => lease.expireTime),",
    to: "",
    breaks: "each run ends or visibly waits",
  },
  {
    name: "the server ignores the user's tag",
    file: "server/access/identity.ts",
    from: "if (!userTag || userTag === userTagOf(user)) return;",
    to: "return;",
    breaks: "each input is in the log",
  },
  {
    name: "a message passes those that wait before it",
    file: "sdk/client/commands.ts",
    from: "return !isUrgent(later) || (",
    to: "return (",
    breaks: "a tab's inputs arrive in order",
  },
  {
    name: "a message never grows too old to send",
    file: "sdk/client/sender.ts",
    from: "Date.now() - time >= maxAgeMs",
    to: "false",
    breaks: "nothing that has waited ten minutes goes by itself",
  },
  {
    name: "a widget action takes the place of waiting calls",
    file: "server/engine/run.ts",
    from: "hasCalls && inputs.every(",
    to: "false && inputs.every(",
    breaks: "a widget action cancels no call",
  },
  {
    name: "a call runs on whichever page is open",
    file: "sdk/client/tool-runner.ts",
    from: " || hasMoved(attempt, registration)) return",
    to: ") return",
    breaks: "a call that changes something runs only in its scope",
  },
  {
    name: "a tab follows the other tabs' conversation",
    file: "sdk/client/bookmarks.ts",
    from: "[own.get(), latest.get()]",
    to: "[latest.get(), own.get()]",
    breaks: "a tab keeps its conversation",
  },
];

const root = fileURLToPath(new URL("../..", import.meta.url));

/** The simulation's first failure with this mutant in place, or undefined if it passed. */
async function failureWith({ file, from, to, simulation = "simulation" }) {
  const path = join(root, file);
  const original = readFileSync(path, "utf8");
  if (!original.includes(from)) throw new Error(`${file} no longer has the text to mutate: ${from}`);
  const source = original.replace(from, () => to);
  const vitest = await startVitest(
    "test",
    [],
    {
      root,
      config: false,
      watch: false,
      include: [`test/simulation/${simulation}.test.ts`],
      testNamePattern: "any mix",
      reporters: [{}],
      env: { SIMULATION_SHRINK: "no", SIMULATION_RUNS: process.env.SIMULATION_RUNS ?? "1000" },
    },
    { plugins: [{ name: "mutant", enforce: "pre", load: (id) => (id === path ? source : undefined) }] },
  );
  await vitest.close();
  const [module] = vitest.state.getTestModules();
  return module.errors()[0] ?? [...module.children.allTests("failed")][0]?.result().errors[0];
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : [""];
const chosen = mutants.filter(({ name, simulation = "" }) =>
  wanted.some((words) => `${name} ${simulation}`.includes(words)),
);
let caught = 0;
for (const mutant of chosen) {
  const failure = await failureWith(mutant);
  const reason = failure?.cause?.message ?? failure?.message ?? "the simulation passed";
  const isCaught = reason.includes(mutant.breaks);
  if (isCaught) caught++;
  if (isCaught) console.log(`caught  ${mutant.name} (${/Script \d+/.exec(failure.message)})`);
  else console.log(`MISSED  ${mutant.name}: ${reason}\n${failure?.cause ? failure.message : ""}`);
}
console.log(`${caught} of ${chosen.length} mutants caught`);
process.exit(caught > 0 && caught === chosen.length ? 0 : 1);
