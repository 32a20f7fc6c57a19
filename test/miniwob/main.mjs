// Runs each policy as the model of a real Sidecall server, against its task in Chromium. The task itself gives the score.
import { once } from "node:events";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { createSidecall, defineAgent, pageControl } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { launchOffline, loadMiniwob, startEpisode } from "./pages.mjs";
import { policies } from "./policies.mjs";
import { openView } from "./view.mjs";

const options = { seeds: { type: "string", default: "5" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(policies);
const seeds = Array.from({ length: Number(values.seeds) }, (_, index) => String(index + 1));

/** Makes a policy into a model's script: each call is one step, whose result comes with the next. */
function scriptOf(policy, onError) {
  let reply;
  let waiting;
  const call = (name, input) =>
    new Promise((resolve, reject) => {
      waiting = { name, resolve, reject };
      reply({ call: name, input });
    });
  return ({ resultOf }) =>
    new Promise((resolve) => {
      reply = resolve;
      if (waiting) {
        const { ok, value } = resultOf(waiting.name);
        return ok ? waiting.resolve(value) : waiting.reject(new Error(value));
      }
      const ended = openView(call).then(policy).catch(onError);
      ended.then(() => reply("Done."));
    });
}

let script;
const sidecall = createSidecall({
  agents: {
    page: defineAgent({
      model: scriptedModel((turn) => script(turn)),
      instructions: "Help.",
      tools: pageControl(),
      maxSteps: 200,
    }),
  },
  authenticate: () => ({ userId: "person" }),
  limits: { user: { messagesPerMinute: Infinity, commandsPerMinute: Infinity, tokensPerDay: Infinity } },
  prefix: "/assistant",
  database: ":memory:",
});
const { listener } = loadMiniwob();
const server = createServer((request, response) =>
  (request.url.startsWith("/assistant/") ? sidecall.node : listener)(request, response),
);
await once(server.listen(0, "127.0.0.1"), "listening");
const { outputFiles } = await build({ entryPoints: ["test/miniwob/page.mjs"], bundle: true, write: false });
const browser = await launchOffline();
const page = await browser.newPage();

let solved = 0;
for (const name of names) {
  const failures = [];
  for (const seed of seeds) {
    let error;
    script = scriptOf(policies[name], (thrown) => (error = thrown));
    await startEpisode(page, `http://127.0.0.1:${server.address().port}`, name, seed);
    await page.addScriptTag({ content: outputFiles[0].text });
    const { run, reward } = await page.evaluate(() => runEpisode());
    if (reward !== 1) failures.push(`  seed ${seed}: reward ${reward}, run ${run}. ${error?.message ?? ""}`);
  }
  if (failures.length === 0) solved++;
  console.log([`${name.padEnd(24)}${seeds.length - failures.length} of ${seeds.length}`, ...failures].join("\n"));
}
console.log(`${solved} of ${names.length} kinds were solved on every seed.`);
process.exitCode = solved === names.length ? 0 : 1;
await browser.close();
await sidecall.close();
server.close();
