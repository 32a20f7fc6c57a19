import { buildSync } from "esbuild";
import { createSidecall, defineAgent, pageControl } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { onTestFinished } from "vitest";
import { listen } from "../../session/app.js";

let app: string;

function bundle() {
  const options = { bundle: true, write: false, define: { "process.env.NODE_ENV": '"development"' } };
  app ??= buildSync({ entryPoints: ["test/browser/page-control/app.tsx"], ...options }).outputFiles[0].text;
  return app;
}

/** The reference of the first control whose tag, with what is before it on its line, has these words. */
export function refIn(outline: string, words: string): string {
  const tags = outline.matchAll(/([^[\]\n]*)\[(\w+) ([^\]]*)\]/g);
  const found = [...tags].find(([, before, , tag]) => `${before}${tag}`.includes(words));
  if (!found) throw new Error(`There is no "${words}" in:\n${outline}`);
  return found[2];
}

/**
 * A message is a list of steps, as JSON: `[verb, words of the control, more input]`. References come from the latest
 * read. The model then says "Finished", and `results` has what it was told.
 */
function followSteps(results: unknown[]) {
  return ({ text, step, resultOf }) => {
    const steps = JSON.parse(text);
    if (step > 0) results.push(resultOf(`page.${steps[step - 1][0]}`).value);
    if (step === steps.length) return `Finished ${results.length}`;
    const [verb, words, input] = steps[step];
    const ref = words ? refIn(resultOf("page.read").value.untrustedText, words) : undefined;
    return { call: `page.${verb}`, input: { ref, ...input } };
  };
}

/** Serves each page's markup by its path, the chat under /chat, and the React app as /app.js. */
export async function startSite(pages: Record<string, string>, headers = {}) {
  const results = [];
  const paths = [];
  const model = scriptedModel(followSteps(results));
  const sidecall = createSidecall({
    agents: { site: defineAgent({ model, instructions: "Help.", tools: pageControl() }) },
    authenticate: () => ({ userId: "user" }),
    prefix: "/chat",
    database: ":memory:",
  });
  onTestFinished(sidecall.close);
  const { url } = await listen((request, response) => {
    paths.push(request.url);
    if (request.url.startsWith("/chat/")) return sidecall.node(request, response);
    if (request.url === "/app.js")
      return response.setHeader("content-type", "text/javascript;charset=utf-8").end(bundle());
    response.writeHead(200, { "content-type": "text/html;charset=utf-8", ...headers });
    response.end(`<!doctype html>${pages[request.url.split("?")[0]] ?? ""}`);
  });
  return { url, results, paths };
}

/** Opens some markup, and gives the page tools for it. `maySubmit` is false, as under "allow the rest". */
export async function openTools(page, html: string, options = {}) {
  const { url } = await startSite({ "/": `<script src="/app.js"></script>${html}` });
  await page.goto(url);
  await page.evaluate((options) => Object.assign(window, { tools: createPageTools(options, () => {}) }) && 0, options);
  const call = (verb, input = {}) =>
    page.evaluate(([verb, input]) => tools[verb](input, input.submit === true), [verb, input]);
  const read = async (input?) => (await call("read", input)).untrustedText;
  const act = async (verb, words, input?) => call(verb, { ref: refIn(await read(), words), ...input });
  return { url, call, read, act };
}

export const withoutRefs = (text: string): string => text.replace(/\[\w+ /g, "[");

/** The text around each element that waits, highlighted, for an approval. */
export function highlighted(page): Promise<string[]> {
  return page.evaluate(() =>
    document
      .getAnimations()
      .filter(({ id, effect }) => id === "sidecall" && effect.getTiming().duration === Infinity)
      .map(({ effect }) => effect.target.parentElement.textContent),
  );
}
