import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { chatIn, expectCount, expectText, test } from "../browser/browser.js";
import { tutorialSteps } from "../docs/pages.js";
import { openaiResponses, startProvider } from "../providers/index.js";
import { writeFiles } from "../write-files.js";
import { run, start } from "./commands.js";
import { packForTests } from "./pack.js";
import { offerSqlitePrebuild } from "./sqlite-prebuild.js";

vi.setConfig({ hookTimeout: 600_000, testTimeout: 600_000 });
// Vitest's value would reach Vite.
vi.stubEnv("NODE_ENV", undefined);

const { home, tarball } = packForTests();
const call = (name, input) => ({ calls: [{ name, input }] });

test("each step of the tutorial does what it says", async ({ page, context }) => {
  const provider = await startProvider(openaiResponses, [
    { text: "Try Chelsea boots." },
    ...[call("cart_add", { product: "Chelsea" }), { text: "Added." }],
    ...[call("order_place", { products: ["Chelsea"] }), { text: "Ordered." }],
    ...[call("show_Picks", { products: ["Wellington", "Duck"] }), { text: "Which pair?" }],
    ...[call("cart_add", { product: "Duck" }), { text: "Added too." }],
    { text: "Welcome." },
  ]);
  onTestFinished(provider.close);
  const folder = mkdtempSync(join(home, "tutorial-"));
  const app = join(folder, "my-shop");
  const [serverPort, pagePort] = [await freePort(), await freePort()];
  const env = { ...(await offerSqlitePrebuild(home)), OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: "test-key" };
  const ours = (text) => text.replaceAll("8080", serverPort).replace(/path\/to\/\S+\.tgz/, tarball);
  const shell = (command) => ["sh", "-ec", ours(command)];
  const steps = tutorialSteps();
  const write = (step) => writeFiles(app, Object.fromEntries(step.files.map(({ name, text }) => [name, ours(text)])));
  const [install, startServer, startPage] = steps[0].commands;
  const chat = chatIn(page);

  await run(folder, shell(install), env);
  write(steps[0]);
  let server = await start(app, serverPort, shell(startServer), env);
  const vite = await start(app, pagePort, shell(`${startPage.trim()} -- --host 127.0.0.1 --port ${pagePort}`));
  /** As the watchers would, but at a known moment. */
  async function restartWith(step) {
    await page.goto("about:blank");
    await server.stop();
    write(step);
    server = await start(app, serverPort, shell(startServer), env);
    await page.goto(vite.url);
  }
  page.setDefaultTimeout(60_000);
  await page.goto(vite.url);
  await chat.say("Which boots?");
  await chat.log.getByText("Try Chelsea boots.").waitFor();

  await restartWith(steps[1]);
  await page.getByText("Cart: empty").waitFor();
  await chat.say("Add Chelsea boots to my cart");
  await expectCount(page.getByText("Cart: Chelsea")).toBe(1);
  await expectText(chat.log).toContain("Added.");

  await restartWith(steps[2]);
  await chat.say("Order them");
  await expectText(chat.log).toContain("Order Chelsea");
  await restartWith(steps[2]);
  await chat.button("Approve").click();
  await expectText(chat.log).toContain("Ordered.");
  expect(provider.requests.at(-1).results.at(-1).output).toContain('{"arrivesInDays":3}');

  await restartWith(steps[3]);
  await chat.say("Show me some boots for rain");
  await expectText(chat.log).toContain("Which pair?");
  await chat.button("Duck").click();
  await expectCount(page.getByText("Cart: Duck")).toBe(1);
  await expectText(chat.log).toContain("Added too.");

  await page.goto("about:blank");
  await Promise.all([server.stop(), vite.stop()]);
  write(steps[4]);
  const [installExpress, build, startProduction] = steps[4].commands;
  await run(app, shell(installExpress + build), env);
  const production = await start(app, serverPort, shell(startProduction), env);
  await page.goto(production.url);
  await chat.say("Hello");
  await expectText(chat.log).toContain("Welcome.");

  const listed = async (cookie) => {
    const headers = { cookie, "content-type": "application/json" };
    const path = "/assistant/sidecall.v1.SessionService/ListSessions";
    const response = await fetch(production.url + path, { method: "POST", headers, body: "{}" });
    return response.ok ? ((await response.json()).sessions?.length ?? 0) : response.status;
  };
  const [{ value }] = await context.cookies(production.url);
  const cookies = [`shopper=${value}`, `shopper=${crypto.randomUUID()}`, "shopper=me"];
  expect(await Promise.all(cookies.map(listed))).toEqual([1, 0, 401]);
});
