import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { beforeAll, describe, expect, onTestFinished, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { freePort } from "../../scripts/free-port.mjs";
import { ensureCondaProgram } from "../../scripts/programs.mjs";
import { chatIn, expectCount, expectText, test } from "../browser/browser.js";
import { bundled } from "../conformance/clients.js";
import { run, serve } from "./commands.js";
import { startExample, writeExample } from "./example.js";
import { packForTests } from "./pack.js";

// An install may have an empty cache, and SQLite to compile.
vi.setConfig({ hookTimeout: 600_000, testTimeout: 60_000 });

const { home, repository, tarball, install } = packForTests();
const bin = (name: string) => resolve("node_modules/.bin", name);
const react = (major: number) => ["react", "react-dom", "@types/react"].map((name) => `${name}@${major}`);
const oldestProtobuf = `@bufbuild/protobuf@${manifest.dependencies["@bufbuild/protobuf"].replace("^", "")}`;

function typeCheck(app: string, files = ["server.ts", "App.tsx"]) {
  const compilerOptions = { strict: true, module: "NodeNext", jsx: "react-jsx", types: ["node"], noEmit: true };
  writeFileSync(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  return run(app, [bin("tsc")]);
}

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

  beforeAll(() => install(app, [...packages, "zod"]));

  test("it brings one version of Connect, one of protobuf, and no protovalidate", async () => {
    const query = "#@connectrpc/connect, #@bufbuild/protobuf, #@bufbuild/protovalidate";
    const { stdout } = await run(app, ["npm", "query", query]);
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

    const agUi = await fetch(`${url}/ag-ui/shop`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ threadId: "t", runId: "r", messages: [{ id: "m", role: "user", content: "hello" }] }),
    });
    expect(await agUi.text()).toContain("RUN_FINISHED");
  });

  test("`npx sidecall demo --app desk` serves the desk, which drafts a reply", async ({ page }) => {
    const port = await freePort();
    const command = ["npx", "--no", "--", "sidecall", "demo", "--app", "desk", "--port", String(port)];
    await page.goto(`${await serve(app, port, command)}/tickets/101`);
    await page.getByRole("button", { name: "Draft a reply" }).click();
    await expect.poll(() => page.getByLabel("Your reply").inputValue()).toContain("resole them");
  });

  test("its llms.txt leads to its docs", () => {
    const folder = join(app, "node_modules/sidecall");
    const links = [...readFileSync(join(folder, "llms.txt"), "utf8").matchAll(/\]\((.*?)\)/g)].map(([, link]) => link);
    expect(links).toContain("docs/tutorial.md");
    expect(links.filter((link) => !existsSync(join(folder, link)))).toEqual([]);
  });

  const readmes = ["README.md", "test/compatibility/0.1.0/README.md"];
  test.for(readmes)("the example in %s passes a strict type check, and runs a page tool", async (readme, { page }) => {
    writeExample(app, readme);
    expect(await typeCheck(app)).toEqual({ stdout: "", stderr: "" });
    await page.goto(await startExample(app));
    const chat = chatIn(page);
    await chat.say("I need boots");
    await expectText(chat.log).toContain("They are in your cart.");
    await expectCount(chat.call("cart.add", "succeeded")).toBe(1);
    await expectCount(page.getByText("Cart: boots", { exact: true })).toBe(1);
  });
});

describe("with no optional package but protoplugin, and so without protovalidate", () => {
  const app = mkdtempSync(join(home, "bare-app-"));

  beforeAll(() => install(app, [tarball, "@bufbuild/protoplugin"]));

  test.for(["sidecall/protobuf", "sidecall/services"])("%s does not load, and names it", async (subpath) => {
    await expect(run(app, ["node", "--input-type=module", "--eval", `import "${subpath}"`])).rejects.toThrow(
      "Cannot find package '@bufbuild/protovalidate'",
    );
  });

  test("sidecall/element loads on a server, and bundles for a browser, with neither React nor Preact", async () => {
    const contents = 'import { defineChat } from "sidecall/element"; console.log(typeof defineChat().registerTool);';
    expect((await run(app, ["node", "--input-type=module", "--eval", contents])).stdout).toBe("function\n");
    const options = { bundle: true, splitting: true, format: "esm", outdir: app, write: false } as const;
    const { outputFiles } = await build({ ...options, stdin: { contents, resolveDir: app } });
    expect(outputFiles.map(({ path }) => path).join()).toContain("embed-maths");
  });

  test("`sidecall conformance` passes a client, fails one with a flaw, and writes JUnit", async () => {
    const adapter = bundled("broken-adapter", join(app, "adapter.mjs"));
    const conformance = (flags: string[], flaw = "") =>
      run(app, ["npx", "--no", "--", "sidecall", "conformance", ...flags, "--", ...adapter, flaw]);
    const { stdout } = await conformance(["--protocol", "connect-json", "--case", "older than a compaction"], "--help");
    expect(stdout).toMatch(/^pass {2}connect-json {2}takes a snapshot.*\n\n1 passed, 0 failed, 0 skipped\n$/);

    const flags = ["--case", "Retry-After", "--skip", "follows", "--junit", "reports/junit.xml"];
    await expect(conformance(flags, "ignores Retry-After")).rejects.toThrow("1 passed, 1 failed, 1 skipped");
    const junit = readFileSync(join(app, "reports/junit.xml"), "utf8");
    expect(junit).toContain('tests="3" failures="1" errors="0" skipped="1"');
    expect(junit).toMatch(/<failure message="Step 3: The client called SubmitToolResult again \d+ ms before/);
    await expect(conformance(["--case", "no such"])).rejects.toThrow('No case has "no such" in its title.');
    await expect(conformance(["--skip", ""])).rejects.toThrow("--skip leaves no case to run.");
  });

  test("grpcurl holds a conversation with `sidecall demo`, from reflection alone", async () => {
    const [port, grpcPort] = [await freePort(), await freePort()];
    const ports = ["--port", String(port), "--grpc-port", String(grpcPort)];
    await serve(app, port, ["npx", "--no", "--", "sidecall", "demo", ...ports]);
    const program = [ensureCondaProgram("grpcurl"), "-plaintext"];
    const grpcurl = async (what: string, body?: object) =>
      (await run(app, [...program, ...(body ? ["-d", JSON.stringify(body)] : []), `127.0.0.1:${grpcPort}`, what]))
        .stdout;
    expect(await grpcurl("list")).toContain("sidecall.v1.SessionService\n");
    expect(await grpcurl("describe")).not.toContain("sidecall.log");
    expect(JSON.parse(await grpcurl("grpc.health.v1.Health/Check"))).toEqual({ status: "SERVING" });
    const send = (body: object) => grpcurl("sidecall.v1.SessionService/SendMessage", { text: "my cart?", ...body });
    expect(JSON.parse(await send({ wait: true })).turn).toMatchObject({ pendingCalls: [{ name: "cart.read" }] });
    await expect(send({ userTag: "another" })).rejects.toThrow("ERROR_REASON_USER_CHANGED");
  });

  test.for(["protoc-gen-sidecall --version", "sidecall breaking --against old.binpb new.binpb"])(
    "`%s` says how to install it",
    async (command) => {
      await expect(run(app, ["npx", "--no", "--", ...command.split(" ")])).rejects.toThrow(
        "Run: npm install @bufbuild/protovalidate",
      );
    },
  );
});

describe("a new .proto, in an empty folder, as the docs have it", () => {
  const app = mkdtempSync(join(home, "proto-app-"));
  const npx = (...command: string[]) => run(app, ["npx", "--no", "--", ...command]);
  const edit = (file: string, from: string, to: string, target = file) =>
    writeFileSync(join(app, target), readFileSync(join(app, file), "utf8").replace(from, to));

  beforeAll(async () => {
    await install(app, [tarball, ...react(19), "@bufbuild/protovalidate", "@bufbuild/buf", "@bufbuild/protoplugin"]);
    await npx("sidecall", "vendor");
    writeExample(app, "docs/protobuf.md");
    await npx("buf", "generate");
  });

  test("it compiles, and a handler of the wrong type does not", async () => {
    expect(await typeCheck(app)).toEqual({ stdout: "", stderr: "" });
    edit("App.tsx", "shelf.push(title)", "title", "Wrong.tsx");
    await expect(typeCheck(app, ["Wrong.tsx"])).rejects.toThrow(/'string' is not assignable to type 'number/);
  });

  test("its widget shows, and its action leads to its tool", async ({ page }) => {
    await page.goto(await startExample(app));
    const chat = chatIn(page);
    await chat.say("ideas");
    await chat.button("Ulysses").click();
    await expectText(chat.log).toContain('Shelved: {"bookCount":1}');
  });

  test("`sidecall vendor` writes the page's buf.yaml, with which buf compares against a branch", async () => {
    const documented = readFileSync(join(app, "buf.yaml"), "utf8");
    expect((await npx("sidecall", "vendor", "other")).stdout).toContain("- path: other/proto");
    rmSync(join(app, "buf.yaml"));
    await npx("sidecall", "vendor");
    expect(`# buf.yaml\n${readFileSync(join(app, "buf.yaml"), "utf8")}`).toBe(documented);
    await npx("buf", "lint");
    await npx("buf", "format", "--exit-code", "third_party");

    const commit = "git -c user.name=Test -c user.email=test@example.com commit -m Start";
    await run(app, ["sh", "-c", `git init -b main && git add buf.yaml proto third_party && ${commit}`]);
    const against = (program: string) => npx(program, "breaking", "--against", ".git#branch=main");
    await against("buf");
    expect((await against("sidecall")).stdout).toBe("No breaking change to 2 tools and widgets.\n");
    onTestFinished(() => run(app, ["git", "checkout", "proto"]).then(() => {}));
    edit("proto/library/v1/library.proto", "int32 book_count", "string book_count");
    await expect(against("buf")).rejects.toThrow('changed type from "int32" to "string"');
    await expect(against("sidecall")).rejects.toThrow("its output no longer takes any integer at bookCount");
  });

  test("a renamed tool gets past buf, and is caught by `sidecall breaking`", async () => {
    const check = () =>
      run(app, [
        "sh",
        "-c",
        "npx --no -- buf build proto -o - | npx --no -- sidecall breaking --against contracts.binpb",
      ]);
    await npx("buf", "build", "proto", "-o", "contracts.binpb");
    expect((await check()).stdout).toBe("No breaking change to 2 tools and widgets.\n");
    edit("proto/library/v1/library.proto", "shelf.add", "shelf.put");
    await npx("buf", "breaking", "proto", "--against", "contracts.binpb");
    await expect(check()).rejects.toThrow('Tool "shelf.add": was renamed to "shelf.put"');
    await expect(npx("sidecall", "breaking", "--against", "buf.yaml", "contracts.binpb")).rejects.toThrow(
      /buf.yaml is not a binary buf image/,
    );
  });
});
