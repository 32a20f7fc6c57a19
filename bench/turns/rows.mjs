import { join } from "node:path";
import { withChild } from "../child.mjs";
import { withFolder } from "../install.mjs";
import { format } from "../stats.mjs";

function measure(name, plan) {
  const file = new URL("process.mjs", import.meta.url);
  return withFolder((folder) => withChild(file, [name, join(folder, "bench.db")], (send) => send("measure", plan)));
}

const shared = { contenders: ["sidecall", "ai-sdk"], figure: "ms", unit: "ms" };

/** A row for the `large` plan, which also shows how its cost has grown from the `small` one. */
function growing(large, small, smallName) {
  return {
    ...shared,
    async workload(name) {
      const { ms: smallMs, cpuMs: smallCpuMs, heapMb: smallHeapMb } = await measure(name, small);
      return { ...(await measure(name, large)), smallMs, smallCpuMs, smallHeapMb };
    },
    detail: (run) =>
      `CPU ${format(run.cpuMs)} ms, heap ${format(run.heapMb)} MB; ` +
      `${smallName}: ${format(run.smallMs)} ms, CPU ${format(run.smallCpuMs)} ms, heap ${format(run.smallHeapMb)} MB`,
  };
}

const filling = { question: "Call fill", warmUps: 3, samples: 3 };

export const turnRows = [
  {
    ...shared,
    name: "page-tool",
    title: "A whole turn in which the model calls a page tool, through the real server and client",
    workload: (name) => measure(name, { question: "Call tool_0", toolCount: 1 }),
    detail: ({ cpuMs }) => `CPU ${format(cpuMs)} ms`,
    note: "Here and in the next rows, the model answers at once, and CPU and heap are those of both sides. Only Sidecall stores the turn, and it publishes at most every 16 ms.",
  },
  { name: "tools", title: "A turn with 128 page tools", ...growing({ toolCount: 128 }, { toolCount: 12 }, "12 tools") },
  {
    name: "long-session",
    title: "The 500th turn of a session",
    ...growing(
      { earlierTurns: 497, warmUps: 100, samples: 5 },
      { earlierTurns: 2, warmUps: 100, samples: 5 },
      "the 5th",
    ),
  },
  {
    name: "patches",
    title: "A turn in which a backend tool patches a widget 5,000 times",
    ...growing({ ...filling, rowCount: 5_000 }, { ...filling, rowCount: 500 }, "500 times"),
    contenders: ["sidecall"],
  },
];
