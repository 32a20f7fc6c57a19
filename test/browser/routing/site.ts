import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { createSidecall, defineAgent } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { onTestFinished } from "vitest";
import { listen } from "../../session/app.js";
import { chatIn } from "../browser.js";

/** How long a loader, a lazy module or a page takes: far longer than the handler that asks for it. */
const slowMs = 300;

const bundles = {};

function bundle(entry) {
  bundles[entry] ??= buildSync({
    entryPoints: [fileURLToPath(new URL(entry, import.meta.url))],
    bundle: true,
    write: false,
    minify: true,
    tsconfig: "tsconfig.json",
    define: { "process.env.NODE_ENV": '"development"' },
  }).outputFiles[0].text;
  return bundles[entry];
}

const scripts = {
  "/app.js": () => bundle("app.tsx"),
  "/plain.js": () => bundle("plain.ts"),
  "/turbo.js": () => readFileSync("node_modules/@hotwired/turbo/dist/turbo.es2017-umd.js"),
};

function htmlOf(router, path) {
  const tag = (src) => `<script src="${src}"></script>`;
  if (!["embed", "Turbo"].includes(router)) return `<div id="app" data-router="${router}"></div>${tag("/app.js")}`;
  const head = [...(router === "Turbo" ? ["/turbo.js"] : []), "/chat/embed.js", "/plain.js"].map(tag).join("");
  return `<head>${head}</head><h1>${path === "/" ? "home" : "till"}</h1>`;
}

/** A script that calls `go`, and then says which pages' tools it is offered, and which page it sees. */
export const going =
  (how, to?) =>
  ({ step, has, context, resultOf }) => {
    if (step === 0) return { call: "go", input: { how, to } };
    const offered = ["home", "till"].filter((name) => has(`${name}.use`));
    return `${resultOf("go").value}, offered [${offered}], sees ${context.page}.`;
  };

/** Serves the site on one of the routers of app.tsx, or with the "embed", or with the embed and "Turbo". */
export async function openSite(page, router, script, path = "/") {
  const model = script.doStream ? script : scriptedModel(script);
  const sidecall = createSidecall({
    agents: { site: defineAgent({ model, instructions: "Help.", pageTools: true }) },
    authenticate: () => ({ userId: "user" }),
    prefix: "/chat",
    database: ":memory:",
  });
  const paths = [];
  onTestFinished(sidecall.close);
  const { url } = await listen((request, response) => {
    const { url } = request;
    paths.push(url);
    if (url.startsWith("/chat/")) return sidecall.node(request, response);
    const script = scripts[url]?.();
    response.setHeader("content-type", script ? "text/javascript;charset=utf-8" : "text/html;charset=utf-8");
    setTimeout(
      () => response.end(script ?? `<!doctype html>${htmlOf(router, url)}`),
      /slow|till/.test(url) ? slowMs : 0,
    );
  });
  const site = {
    url,
    count: (name) => paths.filter((path) => path.endsWith(`/${name}`)).length,
  };
  await page.goto(site.url + path);
  const chat = chatIn(page);
  await chat.bubble.waitFor();
  return { site, chat, heading: page.getByRole("heading", { level: 1 }) };
}
