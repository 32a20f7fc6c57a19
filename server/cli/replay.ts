import { mkdir, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import type { Recording } from "../replay/export.js";
import { junitOf } from "../replay/junit.js";
import { agentNameOf, replayRecording } from "../replay/replay.js";
import { findCases, type Result, readText, runSuite } from "../replay/suite.js";
import { hasFailed, reportOf, resultLine, summaryOf, tokensLine } from "../replay/summary.js";
import { defaultConfig, loadConfig } from "./config.js";
import { loadDemo } from "./demo.js";
import { UsageError } from "./usage-error.js";

const defaultJobs = 4;

export const replayHelp = `sidecall replay PATH... [--config FILE | --demo] [--agent NAME] [--instructions FILE]
                       [--model-module FILE | --recorded-model] [--jobs N] [--junit FILE]

  --config FILE         A module whose default export has \`agents\`. Defaults to ${defaultConfig}.
  --demo                Take the demo shop's agent, in place of a config's.
  --agent NAME          Another of the config's agents, in place of the session's own.
  --instructions FILE   Another system prompt.
  --model-module FILE   A module whose default export is another model.
  --recorded-model      Repeat what the model wrote. It needs no key, and checks tools, schemas and approval rules.
  --jobs N              How many sessions to replay at a time. Defaults to ${defaultJobs}.
  --junit FILE          Also write the results as JUnit XML.

Runs exported sessions again, and prints what differs. A PATH is a file with one session or several, a folder of
.jsonl files, or "-" for standard input. No tool runs and no database is opened. The exit code is 1 if any session's
calls differ, or it cannot be replayed to its end.`;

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
      jobs: { type: "string" },
      junit: { type: "string" },
    },
  });
  const { "model-module": modelModule, "recorded-model": recordedModel } = values;
  if (positionals.length === 0) throw new UsageError("Give an exported session, or a folder of them.");
  if (values.config && values.demo) throw new UsageError("Give --config or --demo, not both.");
  if (modelModule && recordedModel) throw new UsageError("Give --model-module or --recorded-model, not both.");
  if (values.instructions && recordedModel) {
    throw new UsageError("--recorded-model reads no prompt, so it cannot try --instructions.");
  }

  const jobs = Number(values.jobs ?? defaultJobs);
  if (!Number.isInteger(jobs) || jobs < 1) throw new UsageError("--jobs must be a whole number, 1 or more.");

  // All of these come before the config, which changes the working directory.
  const cases = await findCases(positionals);
  const instructions = values.instructions && (await readText(values.instructions));
  const modelUrl = modelModule && pathToFileURL(resolve(modelModule)).href;
  const junit = values.junit && resolve(values.junit);
  if (junit) {
    // A path that cannot be written must not cost a whole run, and an older run's report must not pass for this one's.
    await mkdir(dirname(junit), { recursive: true });
    await writeFile(junit, "");
  }

  const { agents } = values.demo ? (await loadDemo("shop")).options : await loadConfig(values);
  const agentNamed = (name: string) => {
    const agent = Object.hasOwn(agents, name) ? agents[name] : undefined;
    if (agent) return agent;
    const names = Object.keys(agents).join(", ");
    throw new Error(`There is no agent ${JSON.stringify(name)}. Give --agent one of: ${names}.`);
  };
  const chosen = values.agent === undefined ? undefined : agentNamed(values.agent);
  const otherModel = modelUrl && (await import(modelUrl)).default;
  if (modelUrl && !otherModel) throw new Error(`${modelModule} must have \`export default\` and then a model.`);
  const play = (recording: Recording) => {
    const agent = chosen ?? agentNamed(agentNameOf(recording));
    const changed = { ...agent, model: otherModel || agent.model, instructions: instructions ?? agent.instructions };
    return replayRecording(recording, changed, { recordedModel });
  };
  const total = String(cases.length);
  const onResult = (result: Result, doneCount: number): void => {
    if (cases.length > 1) console.error(`[${String(doneCount).padStart(total.length)}/${total}] ${resultLine(result)}`);
  };

  const start = performance.now();
  const results = await runSuite(cases, { jobs, play, onResult });
  if (junit) await writeFile(junit, junitOf(results, (performance.now() - start) / 1_000));
  const only = results.length === 1 ? results[0] : undefined;
  if (only && "error" in only) throw new Error(only.error);
  console.log(only ? reportOf(only) : summaryOf(results));
  if (!recordedModel) console.log(tokensLine(results));
  if (results.some(hasFailed)) process.exitCode = 1;
}
