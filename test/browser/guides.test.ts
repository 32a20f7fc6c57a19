import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, vi } from "vitest";
import { blocksOf, tutorialSteps } from "../docs/pages.js";
import { servePage } from "../packaging/example.js";
import { startApp } from "../session/app.js";
import { calls, finished, says, serveRuns } from "../session/remote-agent.js";
import { writeFiles } from "../write-files.js";
import { chatIn, expectCount, expectText, test } from "./browser.js";

const main = `
  import { createRoot } from "react-dom/client";
  import App from "./src/App.js";
  createRoot(document.getElementById("root")).render(<App />);`;

/** Opens the tutorial's app after so many steps, with a guide's files over it and a script for its model. */
async function follow(guide, page, script, stepCount = 1) {
  // Inside the checkout, where the files find their packages.
  mkdirSync(".cache", { recursive: true });
  const folder = resolve(mkdtempSync(".cache/guide-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const steps = tutorialSteps().slice(0, stepCount);
  const files = [...steps.flatMap(({ files }) => files), ...blocksOf(`docs/guides/${guide}.md`)];
  writeFiles(folder, Object.fromEntries(files.filter(({ name }) => name).map(({ name, text }) => [name, text])));
  writeFiles(folder, { "model.ts": "export const { model } = globalThis;" });
  vi.stubGlobal("model", scriptedModel(script));
  onTestFinished(() => void vi.unstubAllGlobals().unstubAllEnvs());
  const { agent } = await import(`${folder}/agent.ts`);
  const app = await startApp(agent, { prefix: "/assistant", authenticate: () => ({ userId: "me" }) });
  const stdin = { contents: main, loader: "tsx", resolveDir: folder };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", jsx: "automatic", write: false });
  await page.goto(await servePage(outputFiles[0].text, app.url));
  return { app, chat: chatIn(page) };
}

const guides = {
  async routing(page) {
    const script = ({ step, has, context }) =>
      [
        !has("ticket.close") && { call: "ticket.open", input: { id: 7 } },
        { call: "ticket.close" },
        `Ticket ${context.ticket?.id} is done. [All tickets](/)`,
      ][step];
    const { chat } = await follow("routing", page, script);
    await chat.say("Close ticket 7");
    await chat.button("Approve").click();
    await expectText(page.locator("h1")).toBe("Ticket 7 is closed");
    await expectText(chat.log).toContain("Ticket 7 is done.");
    await page.evaluate(() => Object.assign(window, { isSameDocument: true }));
    await chat.log.getByRole("link", { name: "All tickets" }).click();
    await expectText(page.locator("h1")).toBe("Tickets");
    expect(await page.evaluate(() => window.isSameDocument)).toBe(true);
  },

  async documents(page) {
    const { chat } = await follow("documents", page, ({ step, resultOf }) => {
      if (step === 0) return { call: "help.search", input: { query: "return" } };
      const [{ text, cite }] = resultOf("help.search").value;
      return text + cite;
    });
    await chat.say("Can I return my boots?");
    const citation = chat.log.locator("p", { hasText: "within 30 days." }).getByRole("link");
    await expectText(citation).toBe("1");
    expect(await citation.getAttribute("href")).toMatch(/\/help\/returns$/);
  },

  async memory(page) {
    const { chat } = await follow("memory", page, ({ text, step, state }) => {
      if (text.endsWith("?")) return `I know: ${state.memory.facts}`;
      return step === 0 ? { call: "edit_memory", input: { set: { facts: ["size 42"] } } } : "Noted it.";
    });
    await chat.say("I take size 42");
    await expectCount(page.getByText("About you: size 42")).toBe(1);
    await expectText(chat.log).toContain("Noted it.");
    await page.getByRole("button", { name: "New conversation" }).click();
    await chat.say("What is my size?");
    await expectText(chat.log).toContain("I know: size 42");
  },

  async "background-jobs"(page) {
    const { chat } = await follow("background-jobs", page, ({ step, lateResultOf }) => {
      const late = lateResultOf("orders.export");
      return late ? `It is at ${late.value.url}` : step === 0 ? { call: "orders.export" } : "Started.";
    });
    await chat.say("Export my orders");
    await expectText(chat.log).toMatch(/Started\..*It is at \/exports\/orders\.csv/s);
  },

  async "existing-agent"(page) {
    const remote = await serveRuns([
      [calls("c1", "cart_add", { product: "Duck" }), finished()],
      [says("m1", "Added."), finished()],
    ]);
    vi.stubEnv("AGENT_URL", remote.url).stubEnv("AGENT_TOKEN", "secret");
    const { chat } = await follow("existing-agent", page, [], 2);
    await chat.say("Add duck boots");
    await expectText(chat.log).toContain("Added.");
    await expectCount(page.getByText("Cart: Duck")).toBe(1);
    expect(remote.requests[0].headers).toMatchObject({ authorization: "Bearer secret", "x-user": "me" });
  },

  async handoff(page) {
    const { app, chat } = await follow("handoff", page, [{ call: "handoff", input: { reason: "They asked" } }]);
    await chat.say("I want to talk to a person");
    const { token } = await app.sidecall.keys.create({ kind: "management", access: "reply" });
    const staff = async (method, body) => {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const url = `${app.url}/assistant/sidecall.admin.v1.HandoffService/${method}`;
      return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
    };
    await expect.poll(async () => (await staff("ListHandoffs", {})).handoffs?.length).toBe(1);
    const [{ summary }] = (await staff("ListHandoffs", {})).handoffs;
    const hold = { sessionId: summary.id, holdId: "hold" };
    await staff("TakeOver", { ...hold, operatorName: "Support" });
    await staff("Reply", { ...hold, text: "How can we help?" });
    await expectText(chat.log).toMatch(/Support.*How can we help\?/s);
  },

  async "from-ai-sdk"(page) {
    const { chat } = await follow("from-ai-sdk", page, ({ step, resultOf }) =>
      step === 0 ? { call: "weather", input: { city: "Oslo" } } : `It is ${resultOf("weather").value.celsius} degrees.`,
    );
    await chat.say("Boots for Oslo?");
    await expectText(chat.log).toContain("It is 21 degrees.");
  },

  async "from-copilotkit"(page) {
    const { chat } = await follow("from-copilotkit", page, ({ step, resultOf }) => {
      if (step === 0) return { call: "pickDay" };
      return step === 1 ? { call: "addTodo", input: { task: `Wax on ${resultOf("pickDay").value.day}` } } : "Added.";
    });
    await chat.say("I must wax my boots");
    await chat.button("Friday").click();
    await expectCount(page.getByText("To do: Wax on Friday")).toBe(1);
  },
};

for (const name of readdirSync("docs/guides").map((file) => file.replace(".md", ""))) {
  test(`the program in the guide "${name}" does what the guide says`, ({ page }) => guides[name](page));
}
