import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { root } from "../install.mjs";
import { withServer } from "../server/driver.mjs";
import { answerTo, questionFor } from "../server/script.mjs";
import { pacedLoad } from "../server/workloads.mjs";

const run = (command, ...args) => promisify(execFile)(command, args, { cwd: root });

const programs = {
  typescript: [process.execPath, "bench/languages/main.mjs"],
  go: ["go", "run", "./bench/languages/go"],
  python: [".cache/python/bin/python", "bench/languages/main.py"],
};

const scripts = Array.from({ length: 50 }, (_, id) => ({ ...pacedLoad, id }));

async function follow(name) {
  if (name === "python") await run("make", "python-adapter");
  return withServer("sidecall", async ({ command }) => {
    const url = `http://127.0.0.1:${await command("port")}`;
    const { answers, cpu } = JSON.parse((await run(...programs[name], url, ...scripts.map(questionFor))).stdout);
    assert.deepEqual(answers, scripts.map(answerTo), `${name} read the wrong text`);
    return { cpu: cpu / scripts.length / pacedLoad.deltas };
  });
}

export const languageRows = [
  {
    name: "languages",
    title: `Client CPU a delta in a new process that follows ${scripts.length} paced answers over loopback`,
    workload: follow,
    contenders: Object.keys(programs),
    figure: "cpu",
    unit: "µs",
  },
];
