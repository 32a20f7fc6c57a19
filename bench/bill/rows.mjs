import { join } from "node:path";
import { withChild } from "../child.mjs";
import { withFolder } from "../install.mjs";
import { format } from "../stats.mjs";

function billOn(provider) {
  const file = new URL("process.mjs", import.meta.url);
  return {
    workload: (name) =>
      withFolder((folder) => withChild(file, [name, join(folder, "bench.db")], (send) => send("measure", provider))),
    figure: "bill",
    unit: "thousand plain tokens",
    isSteady: true,
    detail: ({ tokens, readShare }) =>
      `${format(tokens)} thousand sent, ${Math.round(readShare * 100)}% from the cache`,
  };
}

export const billRows = [
  {
    name: "bill",
    title: "The input bill of 20 turns on Anthropic, with each on its defaults",
    ...billOn("anthropic"),
    contenders: ["sidecall", "ai-sdk"],
    goal: { timesLess: 4 },
  },
  ...["anthropic", "openai"].flatMap((provider) => [
    {
      name: `bill-${provider}`,
      title: `The same on ${provider}, against a peer that is tuned for its cache`,
      ...billOn(provider),
      contenders: ["sidecall", "ai-sdk-tuned"],
      goal: { within: 1.1 },
    },
    {
      name: `fixed-${provider}`,
      title: "Against a tuned peer that always lists the tools of every page",
      ...billOn(provider),
      contenders: ["sidecall", "ai-sdk-fixed"],
    },
  ]),
];
