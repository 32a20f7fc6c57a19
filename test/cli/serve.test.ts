import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Code, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { SessionService } from "sidecall/protocol";
import { expect, onTestFinished, test } from "vitest";
import { Health } from "../../gen/ts/grpc/health/v1/health_pb.js";
import { freePort } from "../../scripts/free-port.mjs";
import { openaiCompatible } from "../providers/index.js";
import { clientOf, refusal } from "../session/app.js";
import { startRemote } from "../session/remote-model.js";
import { photo } from "../storage/admin.js";

const cli = resolve("dist/server/cli/main.js");
const origin = "https://shop.example";

/** An empty folder in which the package is installed. */
function newSite() {
  const cwd = mkdtempSync(join(tmpdir(), "sidecall-site-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/sidecall"));
  symlinkSync(resolve("node_modules/@ai-sdk"), join(cwd, "node_modules/@ai-sdk"));
  const run = (...args) =>
    promisify(execFile)(process.execPath, [cli, ...args], { cwd }).then(
      ({ stdout }) => stdout,
      ({ code, stderr }) => `${code} ${stderr}`,
    );
  /** `fileBlocks` limits the size of any file that it writes, as a full disk would. */
  async function serve(env = {}, flags = ["--port", "0"], fileBlocks = "unlimited") {
    const args = ["-c", 'ulimit -f "$0" && exec "$@"', fileBlocks, process.execPath, cli, "serve", ...flags];
    const child = spawn("sh", args, { cwd, env: { ...process.env, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    const log = [];
    createInterface(child.stdout).on("line", (line) => log.push(JSON.parse(line)));
    const urlOf = () => log.find(({ event }) => event === "listening")?.url;
    await expect.poll(urlOf, { timeout: 50_000 }).toBeDefined();
    return { child, log, url: urlOf() };
  }
  return { cwd, run, serve };
}

const visitorAt = (url, printed) =>
  clientOf(url, { "sidecall-key": /pk_[\w-]+/.exec(printed)[0], "sidecall-visitor": "v".repeat(22), origin });

test("init and serve give a working assistant, until its key is revoked", async () => {
  const { run, serve } = newSite();
  const printed = await run("init", "--origin", origin, "--server", "https://chat.example/ai");
  expect(printed).toMatch(
    /<script src="https:\/\/chat.example\/ai\/embed.js" data-api-key="pk_[\w-]+" data-attachments="false"><\/script>/,
  );
  const { child, log, url } = await serve();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const path of ["healthz", "readyz", "embed.js"]) expect((await fetch(`${url}/${path}`)).status, path).toBe(200);
  const visitor = visitorAt(url, printed);
  const { sessionId, turn } = await visitor.sendMessage({ text: "a private word", wait: true });
  expect(turn.text).toContain("Sidecall works");

  const updates = visitor.subscribe({ sessionId })[Symbol.asyncIterator]();
  await updates.next();
  const stream = drain(updates);
  const [{ id }] = JSON.parse(await run("keys", "list", "--json"));
  for (const unknown of ["pk_000000000000", `${id}_${"x".repeat(32)}`]) {
    expect(await run("keys", "revoke", unknown)).toBe("1 sidecall: No key has that id or token.\n");
  }
  for (const name of [/pk_[\w-]+/.exec(printed)[0], id]) expect(await run("keys", "revoke", name)).toContain("revoked");
  await stream;
  expect(await refusal(visitor.getSession({ sessionId }))).toBe("Unauthenticated: the key has been revoked");

  child.kill("SIGTERM");
  expect(await once(child, "close")).toEqual([0, null]);
  expect(log).toContainEqual(expect.objectContaining({ event: "request", status: 401 }));
  expect(log.at(-1).event).toBe("stopped");
  expect(JSON.stringify(log)).not.toMatch(/private|pk_[0-9a-f]{12}_/);
});

test("--grpc-port answers at the root with the same keys, and lets its calls end at a signal", async () => {
  const { run, serve } = newSite();
  const printed = await run("init", "--origin", origin, "--server", "https://chat.example/ai");
  const key = (await run("keys", "create", "--kind", "secret")).trim();
  const { child, log } = await serve({}, ["--port", "0", "--grpc-port", "0"]);
  const [{ grpcUrl }] = log;
  expect([printed, grpcUrl]).toEqual([
    expect.stringContaining("/ai/"),
    expect.stringMatching(/^http:\/\/127\.0\.0\.1:/),
  ]);
  const transport = createGrpcTransport({ baseUrl: grpcUrl });
  const rpc = createClient(SessionService, transport);
  const asAnn = { headers: { authorization: `Bearer ${key}`, "sidecall-user": "ann" } };
  expect(await createClient(Health, transport).check({})).toMatchObject({ status: 1 });
  expect(await refusal(rpc.sendMessage({ text: "hi" }))).toMatch(/^Unauthenticated/);
  const { sessionId, turn } = await rpc.sendMessage({ text: "hi", wait: true }, asAnn);
  expect(turn.text).toContain("Sidecall works");

  const taken = new URL(grpcUrl).port;
  expect(await run("serve", "--port", "0", "--grpc-port", taken)).toMatch(
    /^1 .*in use. Choose another with --grpc-port/,
  );
  expect(await run("serve", "--grpc-port", "x")).toMatch(/^2 .*--grpc-port takes a number/);

  const updates = rpc.subscribe({ sessionId }, asAnn)[Symbol.asyncIterator]();
  await updates.next();
  const closed = once(child, "close");
  child.kill("SIGTERM");
  await drain(updates);
  expect(await closed).toEqual([0, null]);
  expect(log).toContainEqual(expect.objectContaining({ event: "request", grpcStatus: Code.Unauthenticated }));
}, 60_000);

test("on a full disk, serve starts, says so, and deletes", { timeout: 90_000 }, async () => {
  const { run, serve } = newSite();
  await run("init");
  const token = (await run("keys", "create", "--kind", "secret")).trim();
  const start = async () => {
    const server = await serve({}, ["--port", "0"], "8000");
    return { ...server, rpc: clientOf(server.url, { authorization: `Bearer ${token}`, "sidecall-user": "ann" }) };
  };
  const first = await start();
  const { sessionId } = await first.rpc.sendMessage({ text: "hi", wait: true });
  const upload = (name) => refusal(first.rpc.uploadAttachment({ sessionId, name, data: photo(500_000) }));
  for (let count = 0; (await upload(`${count}.png`)) === "not refused"; ) count++;
  first.child.kill("SIGKILL");
  await once(first.child, "close");

  const { url, log, rpc } = await start();
  const readiness = () => fetch(`${url}/readyz`).then((response) => response.text());
  expect([await readiness(), log[0].cause]).toEqual(["the disk is full\n", expect.stringContaining("is full")]);
  await rpc.deleteSession({ sessionId });
  await expect.poll(readiness).toBe("ready\n");
});

async function drain(updates) {
  while (!(await updates.next()).done);
}

test("the serve command that init prints answers at the tag's port and path", async () => {
  const { run, serve } = newSite();
  const base = `http://127.0.0.1:${await freePort()}/help/chat`;
  const printed = await run("init", "--origin", origin, "--server", `${base}/?from=docs`);
  await serve({}, /npx sidecall serve (.*)/.exec(printed)[1].split(" "));
  expect(printed).toContain(`src="${base}/embed.js"`);
  expect((await fetch(`${base}/embed.js`)).status).toBe(200);
  expect((await visitorAt(base, printed).sendMessage({ text: "hi", wait: true })).turn.text).toContain(
    "Sidecall works",
  );
});

test.for([
  ["http://chat.example:9000", "serve --port 9000 --host 0.0.0.0\n"],
  ["http://[::1]:9000", "serve --port 9000 --host ::1\n"],
  ["https://chat.example:8443/ai", "pass https://chat.example:8443/ai/ on to http://127.0.0.1:8080/ai/."],
])("init says how to serve at %s", async ([server, advice]) => {
  expect(await newSite().run("init", "--server", server)).toContain(advice);
});

test("init with a model writes a config that calls it", async () => {
  const { run, serve } = newSite();
  const remote = await startRemote(openaiCompatible, [{ text: "Hello from the model." }]);
  const printed = await run(
    "init",
    "--origin",
    origin,
    "--model-url",
    remote.url + openaiCompatible.path.replace("/chat/completions", ""),
    "--model",
    "small",
  );
  const { url } = await serve({ OPENAI_API_KEY: "test-key" });
  const { turn } = await visitorAt(url, printed).sendMessage({ text: "hi", wait: true });
  expect(turn.text).toBe("Hello from the model.");
});

test("a mistake is named, has its exit code, and overwrites nothing", { timeout: 90_000 }, async () => {
  const { cwd, run } = newSite();
  const config = join(cwd, "sidecall.config.mjs");
  expect(await run("serve")).toMatch(/^1 .*Run `sidecall init`/);
  for (const command of ["keys list", "keys create --kind secret", "keys revoke pk_000000000000", "export 1"]) {
    expect(await run(...command.split(" "), "--db", "typo.db")).toMatch(/^1 .*There is no .*typo.db/);
  }
  writeFileSync(join(cwd, "empty"), "");
  expect(await run("keys", "list", "--db", "empty")).toMatch(/^1 .*empty is not a Sidecall database/);
  expect(await run("init", "--origin", `${origin}/`)).toMatch(/^2 .*Write it as in "https:\/\/shop.example"/);
  expect(existsSync(config)).toBe(false);
  writeFileSync(config, "export default { agents: { a: {} } };");
  expect(await run("init")).toMatch(/^1 .*exists/);
  expect(readFileSync(config, "utf8")).toContain("a: {}");
  expect(await run("serve")).toMatch(/^1 .*needs `authenticate`/);
  expect(await run("keys", "create", "--kind", "secret", "--agent", "b")).toMatch(/^2 .*no agent "b"/);
  expect(await run("keys", "create", "--kind", "secret")).toMatch(/^sk_[\w-]+\n$/);
  expect(await run("export", "0".repeat(32))).toMatch(/^1 sidecall: [^\n]*session[^\n]*\n$/);
  expect(await run("keys", "--help")).toMatch(/^Usage: sidecall keys create/);
});
