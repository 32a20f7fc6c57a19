import { withChild } from "../child.mjs";
import { format } from "../stats.mjs";

const sessionCount = 100_000;
const turnCount = 100;

function inChild(command, size) {
  return (name) => withChild(new URL("process.mjs", import.meta.url), [name], (send) => send(command, size));
}

const listing = {
  contenders: ["sidecall"],
  figure: "slowestMs",
  unit: "ms",
  isSteady: true,
  goal: { atMost: 100 },
  detail: ({ slowestMs, ...times }) =>
    Object.entries(times)
      .map(([name, ms]) => `${name} ${format(ms)}`)
      .join(", "),
};

export const consoleRows = [
  {
    ...listing,
    name: "list",
    title: `Time for a page of the console's list of ${format(sessionCount)} sessions, with the slowest filter or search`,
    workload: inChild("list", sessionCount),
    note: "Each session has four items. In neverTogether, each word is in half of the sessions, and no session has both.",
  },
  {
    ...listing,
    name: "list-postgres",
    title: "The same on PostgreSQL",
    workload: inChild("listOnPostgres", sessionCount),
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
