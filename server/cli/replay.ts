import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { parseExport } from "../replay/export.js";
import { agentNameOf, replayRecording } from "../replay/replay.js";
import { decodeText } from "../replay/text.js";
import { defaultConfig, loadConfig } from "./config.js";
import { loadDemo } from "./demo.js";
import { UsageError } from "./usage-error.js";

export const replayHelp = `sidecall replay FILE [--config FILE | --demo] [--agent NAME] [--instructions FILE]
                       [--model-module FILE | --recorded-model]

  --config FILE         A module whose default export has \`agents\`. Defaults to ${defaultConfig}.
  --demo                Take the demo shop's agent, in place of a config's.
  --agent NAME          Another of the config's agents, in place of the session's own.
  --instructions FILE   Another system prompt.
  --model-module FILE   A module whose default export is another model.
  --recorded-model      Repeat what the model wrote. It needs no key, and checks tools, schemas and approval rules.

Runs a session from \`sidecall export\` again, and prints what differs. FILE may be "-" for standard input.
No tool runs and no database is opened. The exit code is 1 if the calls differ, or the replay stops.`;

export async function replay(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      config: { type: "string" },
      demo: { type: "boolean" },
      agent: { type: "string" },
      instructions: { type: "string" },
      "model-module": { type: "string" },
      "recorded-model": { type: "boolean" },
    },
  });
  const { "model-module": modelModule, "recorded-model": recordedModel } = values;
  const [file] = positionals;
  if (!file || positionals.length > 1) throw new UsageError("Give one exported session.");
  if (values.config && values.demo) throw new UsageError("Give --config or --demo, not both.");
  if (modelModule && recordedModel) throw new UsageError("Give --model-module or --recorded-model, not both.");
  if (values.instructions && recordedModel) {
    throw new UsageError("--recorded-model reads no prompt, so it cannot try --instructions.");
  }

  // All of these come before the config, which changes the working directory.
  const recording = parseExport(await readText(file));
  const instructions = values.instructions && (await readText(values.instructions));
  const modelUrl = modelModule && pathToFileURL(resolve(modelModule)).href;

  const { agents } = values.demo ? (await loadDemo()).options : await loadConfig(values);
  const name = values.agent ?? agentNameOf(recording);
  const agent = Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (!agent) {
    throw new Error(
      `There is no agent ${JSON.stringify(name)}. Give --agent one of: ${Object.keys(agents).join(", ")}.`,
    );
  }
  const model = modelUrl ? (await import(modelUrl)).default : agent.model;
  const changed = { ...agent, model, instructions: instructions ?? agent.instructions };
  const { report, callsDiffer } = await replayRecording(recording, changed, { recordedModel });
  console.log(report);
  if (callsDiffer) process.exitCode = 1;
}

async function readText(file: string): Promise<string> {
  if (file === "-") return decodeText("Standard input", await buffer(process.stdin));
  return decodeText(file, await readFile(file));
}
