import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { afterAll, expect, vi } from "vitest";
import { compileScript, parse } from "vue/compiler-sfc";
import { freePort } from "../../scripts/free-port.mjs";
import { chatIn, expectText, test } from "../browser/browser.js";
import { serve } from "../packaging/commands.js";
import { servePage, writeExample } from "../packaging/example.js";
import { writeFiles } from "../write-files.js";
import { admitVisitors, expectEmbed, expectLimitByAddress, expectStreamedTurn } from "./checks.js";

vi.setConfig({ testTimeout: 60_000 });

// An app with this checkout and its frameworks linked in, so that "sidecall" is dist/.
const app = mkdtempSync(join(tmpdir(), "sidecall-frameworks-"));
writeFiles(app, { "package.json": '{ "type": "module" }' });
mkdirSync(join(app, "node_modules"));
symlinkSync(resolve("."), join(app, "node_modules/sidecall"));
for (const name of ["express", "fastify", "hono", "@hono", "vue", "zod"]) {
  symlinkSync(resolve("node_modules", name), join(app, "node_modules", name));
}
writeExample(app, "docs/frameworks.md");
admitVisitors(app);
afterAll(() => rmSync(app, { recursive: true }));

const start = async (recipe: string) => serve(app, await freePort(), ["node", `${recipe}.js`]);

test.for(["express", "express-after-json", "fastify", "hono"])(
  "%s streams a turn with a page tool, limits visitors by address, and serves the embed and its own routes",
  async (recipe) => {
    const url = await start(recipe);
    expect(await (await fetch(url)).text()).toBe("Your site");
    expect((await fetch(`${url}/assistant/nothing`)).status).toBe(404);
    await expectStreamedTurn(url);
    await expectLimitByAddress(url);
    await expectEmbed(url, "dist/embed.js");
  },
);

test("the Vue page runs a tool, and has its conversation again after a reload", async ({ page }) => {
  const { descriptor } = parse(readFileSync(`${app}/App.vue`, "utf8"));
  const { content } = compileScript(descriptor, { id: "app", inlineTemplate: true, genDefaultAs: "App" });
  const contents = `${content}\nimport { createApp } from "vue";\ncreateApp(App).mount("#root");`;
  const { outputFiles } = await build({ stdin: { contents, resolveDir: app }, bundle: true, write: false });
  await page.goto(await servePage(outputFiles[0].text, await start("express")));

  const { field, log } = chatIn(page);
  const lines = "user: I need boots\n\ncart.add: succeeded\n\nassistant: They are in your cart.";
  await field.fill("I need boots");
  await field.press("Enter");
  await expectText(log).toBe(lines);
  await expectText(page.getByText("Cart:")).toBe("Cart: boots");
  await page.reload();
  await expectText(log).toBe(lines);
});
