import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { chatIn, expectCount, expectText, holdPageTimers, test } from "../browser/browser.js";
import { run, serve } from "../packaging/commands.js";
import { writeExample } from "../packaging/example.js";
import { packForTests } from "../packaging/pack.js";
import { writeFiles } from "../write-files.js";
import { admitVisitors, expectEmbed, expectLimitByAddress, expectStreamedTurn } from "./checks.js";
import { tripRoutes } from "./next-routes.js";

vi.setConfig({ hookTimeout: 900_000, testTimeout: 90_000 });
vi.stubEnv("NEXT_TELEMETRY_DISABLED", "1");
// Vitest's value would reach Next.
vi.stubEnv("NODE_ENV", undefined);

const { home, tarball, install } = packForTests();
const app = mkdtempSync(join(home, "next-"));
const next = join(app, "node_modules/.bin/next");
const embed = join(app, "node_modules/sidecall/dist/embed.js");
const start = async () => serve(app, await freePort(), [next, "start", "--hostname", "127.0.0.1"]);
let built = { stdout: "", stderr: "" };

beforeAll(async () => {
  await install(app, [tarball, "next@16", "react@19", "react-dom@19", "zod"]);
  writeExample(app, "docs/frameworks.md");
  admitVisitors(app);
  writeFiles(app, tripRoutes);
  built = await run(app, [next, "build"]);
});

test("the build has no warning, and opens no database", () => {
  expect(built.stdout + built.stderr).not.toMatch(/warning/i);
  expect(existsSync(join(app, "sidecall.db"))).toBe(false);
});

test("the route handler streams a turn, limits visitors by address, and serves the embed", async () => {
  const url = await start();
  await expectStreamedTurn(url);
  await expectLimitByAddress(url);
  await expectEmbed(url, embed);
});

test("the standalone output does both too, away from the app's node_modules", async () => {
  const deployed = join(home, "deployed");
  await run(app, ["cp", "-RP", ".next/standalone", deployed]);
  const url = await serve(deployed, await freePort(), ["env", "HOSTNAME=127.0.0.1", "node", "server.js"]);
  await expectStreamedTurn(url);
  await expectEmbed(url, embed);
});

test("the page is rendered on the server, hydrates, runs a tool, and survives a reload", async ({ page }) => {
  const url = await start();
  expect(await (await fetch(url)).text()).toContain("<p>Cart: ");

  await page.goto(url);
  const chat = chatIn(page);
  await chat.say("I need boots");
  await expectText(chat.log).toContain("They are in your cart.");
  await expectCount(page.getByText("Cart: boots", { exact: true })).toBe(1);
  await page.reload();
  await expectCount(chat.call("cart.add", "succeeded")).toBe(1);
});

test.for([
  ["a slow server component", "/trip/slow"],
  ["one behind loading.jsx", "/trip/streamed"],
])("after router.push to %s, and after router.back, the model has that page's tools", async ([, to], { page }) => {
  // However slow the machine is, the client does not give up on a page.
  for (const ms of [1_000, 10_000]) await holdPageTimers(page, ms);
  await page.goto(`${await start()}/trip`);
  const chat = chatIn(page.locator("#trip"));
  await chat.say(to);
  await expect.poll(() => chat.log.innerText(), { timeout: 30_000 }).toMatch(/Offered \[till\], sees till\.$/);
  await chat.say("back");
  await expectText(chat.log).toMatch(/Offered \[home\], sees home\.$/);
});
