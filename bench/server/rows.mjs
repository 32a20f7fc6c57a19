import { deltaLength } from "../prose.mjs";
import { format } from "../stats.mjs";
import { openSession } from "./open-session.mjs";
import { burst, firstToken, openStreams, paced, pacedLoad, pacedOnPostgres } from "./workloads.mjs";

const everyone = ["sidecall", "tanstack", "ai-sdk", "floor"];
const answerBytes = pacedLoad.deltas * deltaLength;

function cpuDetail({ deltasPerMessage, laterCpu }) {
  const later = laterCpu > 0 ? `; ${format(laterCpu)} µs more a minute later, to merge the log` : "";
  return `deltas a message: ${format(deltasPerMessage)}${later}`;
}

export const serverRows = [
  {
    name: "paced",
    title: "Server CPU a delta, 200 streams at 50 deltas/s",
    workload: paced,
    contenders: everyone,
    figure: "cpu",
    unit: "µs",
    goal: { timesLess: 2 },
    detail: cpuDetail,
    note: "The peers store nothing and send each delta at once. Sidecall stores it first, and may hold it for 50 ms.",
  },
  {
    name: "ag-ui",
    title: "Server CPU a delta, paced, through Sidecall's AG-UI endpoint",
    workload: (name, options) => paced(name === "sidecall" ? "sidecall-ag-ui" : name, options),
    contenders: ["sidecall", "tanstack"],
    figure: "cpu",
    unit: "µs",
    detail: (figures) => `${cpuDetail(figures)}; ${format(figures.bytes)} B a delta`,
    note: "TanStack's stream is AG-UI too.",
  },
  {
    name: "postgres",
    title: "Sidecall's CPU a delta on PostgreSQL, paced, summed over its nodes",
    workload: pacedOnPostgres,
    contenders: ["one-node", "two-nodes"],
    figure: "cpu",
    unit: "µs",
    detail: ({ databaseCpu, medianHold, p99Hold }) =>
      (databaseCpu > 0 ? `${format(databaseCpu)} µs more in PostgreSQL; ` : "") +
      `model to client: median ${format(medianHold)} ms, p99 ${format(p99Hold)} ms`,
    note: "With two nodes, one runs every model and the other serves every subscriber.",
  },
  {
    name: "burst",
    title: "Server CPU a delta, 50 streams of 2,000 at once",
    workload: burst,
    contenders: everyone,
    figure: "cpu",
    unit: "µs",
    goal: { timesLess: 4 },
    detail: cpuDetail,
  },
  {
    name: "wire",
    title: "Wire bytes a delta, paced, both ways, with HTTP headers and framing",
    workload: paced,
    contenders: everyone,
    figure: "bytes",
    unit: "B",
    goal: { timesLess: 4 },
    detail: ({ bytesDown }) => `${format(bytesDown)} B from the server`,
  },
  {
    name: "heap",
    title: "Live heap an open stream, 200 open after 100 deltas each",
    workload: openStreams,
    isSteady: true,
    contenders: everyone,
    figure: "heapKb",
    unit: "kB",
    goal: { timesLess: 2 },
  },
  {
    name: "first-token",
    title: "Time from connecting to the first token, on a warm, idle server whose model answers at once",
    workload: firstToken,
    contenders: ["sidecall", "floor"],
    figure: "waitMs",
    unit: "ms",
    goal: { atMost: 10 },
  },
  {
    name: "held",
    title: "Time from the model to the client for a delta, paced, at p99",
    workload: paced,
    contenders: ["sidecall", "floor"],
    figure: "p99Hold",
    unit: "ms",
    goal: { atMost: 75 },
    detail: ({ medianHold }) => `median ${format(medianHold)} ms`,
  },
  {
    name: "stored",
    title: `Stored bytes of a new session with one finished turn, whose answer has ${format(answerBytes)} bytes`,
    workload: paced,
    contenders: ["sidecall"],
    figure: "storedBytes",
    unit: "B",
    goal: { atMost: 3 * answerBytes + 1_000 },
    detail: ({ storedPayload }) => `${format(storedPayload)} B without the slack in SQLite's pages`,
  },
  {
    name: "open",
    title: "Time to open a session of 10,000 items, against one of 100",
    workload: openSession,
    contenders: ["sidecall"],
    figure: "ratio",
    unit: "times",
    goal: { atMost: 1.5 },
    detail: ({ largeMs, smallMs }) => `${format(largeMs)} ms against ${format(smallMs)} ms`,
  },
];
