import { withChild } from "../child.mjs";
import { format } from "../stats.mjs";

const sessionCount = 100_000;
const turnCount = 100;

function inChild(command, size) {
  return (name) => withChild(new URL("process.mjs", import.meta.url), [name], (send) => send(command, size));
}

export const consoleRows = [
  {
    name: "list",
    title: `Time for a page of the console's list of ${format(sessionCount)} sessions, with the slowest filter`,
    workload: inChild("list", sessionCount),
    contenders: ["sidecall"],
    figure: "slowestMs",
    unit: "ms",
    goal: { atMost: 100 },
    detail: ({ firstMs, lastMs, userMs }) =>
      `first page ${format(firstMs)} ms, last page ${format(lastMs)} ms, one user ${format(userMs)} ms`,
    note: "A filter that matches nothing reads the whole index.",
  },
  {
    name: "replay",
    title: `Time to replay a session of ${turnCount} turns, each with a page tool and an approval`,
    workload: inChild("replay", turnCount),
    contenders: ["sidecall"],
    figure: "replayMs",
    unit: "ms",
    detail: ({ exportMs, exportKb }) => `its export takes ${format(exportMs)} ms, and is ${format(exportKb)} kB`,
    note: "The model is scripted, so this is Sidecall's own time.",
  },
];
