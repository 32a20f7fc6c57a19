import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { chatIn, expectCount, expectText, test } from "../browser/browser.js";
import { freePort, run, serve } from "./commands.js";
import { exampleFiles, startExample, writeExample } from "./readme-example.js";
import { offerSqlitePrebuild } from "./sqlite-prebuild.js";

// An install may have an empty cache, and SQLite to compile.
vi.setConfig({ hookTimeout: 600_000, testTimeout: 60_000 });

const home = mkdtempSync(join(tmpdir(), "sidecall-packaging-"));
const repository = join(home, "repository");
const tarball = join(home, `sidecall-${manifest.version}.tgz`);
const bin = (name: string) => resolve("node_modules/.bin", name);
const react = (major: number) => ["react", "react-dom", "@types/react"].map((name) => `${name}@${major}`);
const oldestProtobuf = `@bufbuild/protobuf@${manifest.dependencies["@bufbuild/protobuf"].replace("^", "")}`;

beforeAll(async () => {
  // Packing builds, so it happens in a copy: other tests are running from this checkout's dist/.
  mkdirSync(repository);
  await run(".", ["scripts/copy-working-tree.sh", repository]);
  symlinkSync(resolve("node_modules"), join(repository, "node_modules"));
  await run(repository, ["npm", "pack", "--pack-destination", home]);
});

afterAll(() => rmSync(home, { recursive: true }));

test("publint finds nothing to say about the package", async () => {
  const { stdout } = await run(home, [bin("publint"), "run", tarball, "--strict"]);
  expect(stdout).toContain("All good!");
});

test("the types of every subpath resolve, in Node and in bundlers", async () => {
  const { stdout } = await run(home, [bin("attw"), tarball, "--profile", "esm-only"]);
  for (const subpath of Object.keys(manifest.exports)) expect(stdout).toContain(`"sidecall${subpath.slice(1)}"`);
});

describe.for([
  ["`npm pack`, beside the newest React and protobuf", [tarball, ...react(19)]],
  ["a git URL, beside the oldest React and protobuf", [`git+file://${repository}`, ...react(18), oldestProtobuf]],
])("installed from %s", ([, packages]) => {
  const app = mkdtempSync(join(home, "app-"));

  beforeAll(async () => {
    writeFileSync(join(app, "package.json"), JSON.stringify({ type: "module" }));
    const nodeTypes = `@types/node@${manifest.devDependencies["@types/node"]}`;
    const install = ["npm", "install", "--engine-strict", "--no-audit", ...packages, "zod", nodeTypes];
    await run(app, install, await offerSqlitePrebuild(home));
    writeExample(app);
  });

  test("it brings one version of Connect and one of protobuf", async () => {
    const { stdout } = await run(app, ["npm", "query", "#@connectrpc/connect, #@bufbuild/protobuf"]);
    const names = JSON.parse(stdout).map(({ name }) => name);
    expect(names.sort()).toEqual(["@bufbuild/protobuf", "@connectrpc/connect"]);
  });

  test("`npx sidecall demo` serves the shop, and answers a message", async ({ page }) => {
    const port = await freePort();
    // With --no, npx never fetches a package of that name instead.
    const url = await serve(app, port, ["npx", "--no", "--", "sidecall", "demo", "--port", String(port)]);
    await page.goto(url);
    await expectCount(chatIn(page).bubble).toBe(1);

    const response = await fetch(`${url}/sidecall.v1.SessionService/SendMessage`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ agent: "shop", text: "what is in my cart?", wait: true }),
    });
    expect(await response.json()).toMatchObject({
      turn: { state: "RUN_STATE_WAITING", pendingCalls: [{ name: "cart.read" }] },
    });
  });

  test("the README's example and the package's own declarations pass a strict type check", async () => {
    const compilerOptions = { strict: true, module: "NodeNext", jsx: "react-jsx", types: ["node"], noEmit: true };
    writeFileSync(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions, files: exampleFiles }));
    expect(await run(app, [bin("tsc")])).toEqual({ stdout: "", stderr: "" });
  });

  test("the README's example runs a tool in the page, and the model goes on", async ({ page }) => {
    await page.goto(await startExample(app));
    const chat = chatIn(page);
    await chat.say("I need boots");
    await expectText(chat.log).toContain("They are in your cart.");
    await expectCount(chat.call("cart.add", "succeeded")).toBe(1);
    await expectCount(page.getByText("Cart: boots", { exact: true })).toBe(1);
  });
});
