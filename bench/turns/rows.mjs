import { join } from "node:path";
import { withChild } from "../child.mjs";
import { withFolder } from "../install.mjs";
import { format } from "../stats.mjs";

function measure(name, plan, script = "process.mjs") {
  const file = new URL(script, import.meta.url);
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

function overPhoneLink(plan) {
  return {
    ...shared,
    workload: (name) => measure(name, plan, "phone.mjs"),
    goal: { timesLess: plan.earlierTurns ? 4 : 1.1 },
    detail: ({ kbUp }) => `${format(kbUp)} kB sent`,
  };
}

const reading = { effect: "read-only", writeMs: 0 };
const changing = { effect: "mutating", writeMs: 150 };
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
  {
    name: "phone",
    title: "Four read-only page tools in turn over a phone's link, in a new conversation",
    ...overPhoneLink({ ...reading, earlierTurns: 0 }),
    note: "The link has a 100 ms round trip and a 2 Mbit/s uplink, and each result is 4 kB. Five round trips and the four results take about 570 ms.",
  },
  { name: "phone-long", title: "The same after 20 turns", ...overPhoneLink({ ...reading, earlierTurns: 20 }) },
  {
    name: "change",
    title: "Four page tools that change something, over that link, in a new conversation",
    ...overPhoneLink({ ...changing, earlierTurns: 0 }),
    note: "Here and in the next row, the model takes 150 ms to write each call. Those 600 ms are not counted.",
  },
  { name: "change-long", title: "The same after 20 turns", ...overPhoneLink({ ...changing, earlierTurns: 20 }) },
];
