import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { createSidecall, defineAgent } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { compile, compileModule } from "svelte/compiler";
import { afterAll, expect, onTestFinished } from "vitest";
import { compileScript, parse } from "vue/compiler-sfc";
import { violationsIn } from "../browser/accessibility.js";
import { chatIn, expectCount, expectFocus, expectText, test } from "../browser/browser.js";
import { serve } from "../embed/site.js";
import { writeExample } from "../packaging/example.js";
import { finish, manualModel, text } from "../session/models.js";
import { writeFiles } from "../write-files.js";

// The recipes of docs/element.md, in an app with this checkout linked in, so that "sidecall" is dist/.
const app = mkdtempSync(join(tmpdir(), "sidecall-element-"));
writeFiles(app, { "package.json": '{ "type": "module" }' });
mkdirSync(join(app, "node_modules"));
symlinkSync(resolve("."), join(app, "node_modules/sidecall"));
for (const name of ["svelte", "vue", "zod"])
  symlinkSync(resolve("node_modules", name), join(app, "node_modules", name));
writeExample(app, "docs/element.md");
afterAll(() => rmSync(app, { recursive: true }));

const compilers = (ssr: boolean) => ({
  name: "compilers",
  setup({ onLoad }) {
    const generate = ssr ? "server" : "client";
    const load = (filter: RegExp, make) =>
      onLoad({ filter }, async ({ path }) => ({ contents: await make(readFileSync(path, "utf8"), path) }));
    load(/\.svelte$/, (source, filename) => compile(source, { filename, generate }).js.code);
    load(/\.svelte\.ts$/, async (source, filename) => {
      const { code } = await transform(source, { loader: "ts" });
      return compileModule(code, { filename, generate }).js.code;
    });
    load(/\.vue$/, (source, id) => {
      const compilerOptions = { isCustomElement: (tag) => tag.startsWith("sidecall-") };
      const { descriptor } = parse(source, { templateParseOptions: compilerOptions });
      return compileScript(descriptor, { id, inlineTemplate: true, templateOptions: { compilerOptions } }).content;
    });
  },
});

function bundle(contents: string, options = {}) {
  const shared = {
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
    plugins: [compilers("platform" in options)],
  };
  return build({ ...shared, stdin: { contents, resolveDir: app }, ...options });
}

function runInNode(contents: string) {
  return bundle(contents, { platform: "node", packages: "external" }).then(({ outputFiles: [{ text: input }] }) =>
    execFileSync("node", ["--input-type=module"], { cwd: app, input, encoding: "utf8" }),
  );
}

/** Serves `html`, the app in its chunks, and an agent. */
async function startApp(contents: string, html: string, agent, authenticate = () => ({ userId: "me" })) {
  const { outputFiles, metafile } = await bundle(contents, { splitting: true, minify: true, outdir: app });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  const agents = { shop: defineAgent({ instructions: "Help.", ...agent }) };
  const sidecall = createSidecall({ agents, authenticate, prefix: "/assistant", database: ":memory:" });
  onTestFinished(sidecall.close);
  const downloads: string[] = [];
  const url = await serve("127.0.0.1", (request, response) => {
    const name = request.url.slice(1);
    if (name.startsWith("assistant/")) return sidecall.node(request, response);
    if (!files.has(name)) return response.end(`<!doctype html>${html}<script type="module" src="/stdin.js"></script>`);
    downloads.push(name);
    response.setHeader("content-type", "text/javascript; charset=utf-8").end(files.get(name));
  });
  const gzipBytes = () => downloads.reduce((sum, name) => sum + gzipSync(files.get(name)).length, 0);
  return { url, downloads, gzipBytes, inputs: Object.keys(metafile.inputs) };
}

test.for([
  [
    "Vue",
    `import App from "./App.vue"; import { createSSRApp } from "vue";`,
    `import { renderToString } from "vue/server-renderer"; console.log(await renderToString(createSSRApp(App)))`,
    `const app = createSSRApp(App); app.mount("#root"); window.leave = () => app.unmount()`,
  ],
  [
    "Svelte",
    `import App from "./App.svelte";`,
    `import { render } from "svelte/server"; console.log(render(App).body)`,
    `import { hydrate, unmount } from "svelte"; const app = hydrate(App, { target: root }); window.leave = () => unmount(app)`,
  ],
])(
  "the %s recipe renders on a server, streams a widget and runs a tool",
  async ([, imports, render, hydrate], { page }) => {
    const html = (await runInNode(imports + render)).trim();
    expect(html).toContain('<sidecall-assistant heading="Shop assistant (1)"></sidecall-assistant>');
    const { cartAdd, offer } = await import(`${app}/contract.ts`);
    const model = manualModel();
    const site = await startApp(imports + hydrate, `<div id="root">${html}</div>`, {
      model,
      tools: [cartAdd],
      widgets: [offer],
    });
    expect(site.inputs.filter((path) => /node_modules\/p?react/.test(path))).toEqual([]);
    const warnings = [];
    page.on("console", (line) => line.type() === "warning" && warnings.push(line.text()));
    await page.goto(site.url);
    const chat = chatIn(page);
    await chat.say("I need boots");

    const request = await model.next();
    const [toolName, input] = ["show_Offer", '{"sku":"boots","name":"Chelsea boots"}'];
    request.write({ type: "tool-input-start", id: "1", toolName });
    request.write({ type: "tool-input-delta", id: "1", delta: input.slice(0, -8) });
    await expectCount(page.getByRole("button", { name: "Buy Chelsea", exact: true, disabled: true })).toBe(1);
    await page.getByLabel("Like").check();
    request.end({ type: "tool-call", toolCallId: "1", toolName, input }, finish());
    (await model.next()).end(text("These?"), finish());
    await page.getByRole("button", { name: "Buy Chelsea boots" }).click();

    await chat.field.fill("And socks");
    (await model.next()).end(
      { type: "tool-call", toolCallId: "2", toolName: "cart_add", input: '{"sku":"boots"}' },
      finish(),
    );
    (await model.next()).end(text("In your cart."), finish());
    await expectText(chat.log).toContain("In your cart.");
    await expectText(page.getByText("Cart:")).toBe("Cart: laces, boots");
    // A new heading costs neither the caret nor what the widget holds.
    await expectCount(page.getByRole("dialog", { name: "Shop assistant (2)" })).toBe(1);
    await expectFocus(chat.field).toBe(true);
    expect(await page.getByLabel("Like").isChecked()).toBe(true);

    await page.evaluate("leave()");
    await expectCount(page.locator("sidecall-chat")).toBe(0);
    expect(warnings).toEqual([]);
  },
);

test("the chat loads on demand, sends the app's headers, and moves from one element and layout to the next", async ({
  page,
}) => {
  const contents = `
    import { defineChat } from "sidecall/element";
    window.defineChat = defineChat;
    window.chat = defineChat({ basePrefix: "/assistant/", headers: () => ({ "x-user": "ann" }) });
    window.mounts = 0;
    chat.registerHumanTool("ask", {
      mount(element, props) {
        mounts++;
        const button = element.appendChild(document.createElement("button"));
        const update = ({ status, respond }) => Object.assign(button, { textContent: status, onclick: () => respond({}) });
        update(props);
        return { update, unmount: () => mounts-- };
      },
    }, { description: "Asks." });`;
  const model = scriptedModel([{ call: "ask", input: {} }, "It is $$x^2$$"]);
  const authenticate = (request) => (request.headers.get("x-user") === "ann" ? { userId: "ann" } : null);
  const html = '<main style="height: 500px"></main><sidecall-assistant></sidecall-assistant>';
  const site = await startApp(contents, html, { model, pageTools: true }, authenticate);
  await page.goto(site.url);
  const chat = chatIn(page);
  await chat.bubble.waitFor();
  expect(site.gzipBytes()).toBeLessThan(20_000);
  await chat.say("hello");
  await page.getByRole("button", { name: "requested" }).waitFor();
  await chat.field.fill("A draft");
  expect(site.downloads.join()).not.toMatch(/maths|german/);

  await page.evaluate(() => {
    document.querySelector("main").innerHTML = '<sidecall-assistant layout="inline"></sidecall-assistant>';
    document.querySelector("main > *").strings = { title: "Inline" };
  });
  const inline = page.locator("main").getByRole("region", { name: "Inline" });
  expect((await inline.boundingBox()).height).toBe(500);
  expect([await chat.bubble.count(), await chat.field.inputValue()]).toEqual([0, "A draft"]);
  await page.getByRole("button", { name: "requested" }).click();
  await page.getByRole("button", { name: "succeeded" }).waitFor();
  await inline.locator("math").waitFor();
  expect(await page.evaluate("mounts")).toBe(1);
  expect(await violationsIn(page, "sidecall-chat")).toEqual([]);

  await page.evaluate(() => document.querySelector("main").remove());
  await expectCount(chat.panel.locator("math")).toBe(1);
  await page.evaluate(() => document.querySelector("sidecall-assistant").remove());
  await expect.poll(() => page.evaluate("mounts")).toBe(0);

  expect(await page.evaluate('defineChat({ basePrefix: "/assistant/" }) === chat')).toBe(true);
  await expect(page.evaluate('defineChat({ agent: "other" })')).rejects.toThrow("Give this chat another tagName");
});

test("its types come from the contracts, and need none of React's", () => {
  const compilerOptions = { strict: true, module: "NodeNext", types: [], noEmit: true, listFiles: true };
  writeFiles(app, {
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["types.ts"] }),
    "types.ts": `
      import { chat } from "./chat.js";
      import { cartAdd, offer } from "./contract.js";
      chat.registerTool(cartAdd, ({ sku }) => sku.length);
      // @ts-expect-error
      chat.registerTool(cartAdd, ({ size }) => size);
      // @ts-expect-error: it may be missing while it streams
      chat.registerWidget(offer, ({ props }) => props.name.trim());
      // @ts-expect-error
      chat.registerWidget(offer, ({ sendAction }) => void sendAction("sell", { sku: "" }));
      chat.state({ name: "reply", initial: { body: "" } }).get().body.trim();`,
  });
  const { stdout: files } = spawnSync(resolve("node_modules/.bin/tsc"), { cwd: app, encoding: "utf8" });
  expect(files.split("\n").filter((line) => line.includes("error TS"))).toEqual([]);
  expect(files).toContain("dist/sdk/element/index.d.ts");
  expect(files).not.toMatch(/\/p?react(-dom)?\/index\.d\.ts/);
});
