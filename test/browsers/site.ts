import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { build } from "esbuild";
import { authenticateKeys, createSidecall, defineAgent } from "sidecall/server";
import { onTestFinished } from "vitest";
import { pausedModel } from "../browser/paused-model.js";
import { listen } from "../session/app.js";
import { count, leave, note, openDialog, pay } from "./contract.js";

const trustedTypes = "require-trusted-types-for 'script'; trusted-types 'none'";

const oldFile = (name) => gunzipSync(readFileSync(`test/compatibility/0.1.0/${name}.gz`));

const oldClient = {
  name: "old-client",
  setup(bundler) {
    bundler.onResolve({ filter: /^sidecall\/react$/ }, () => ({ path: "react.js", namespace: "old" }));
    bundler.onLoad({ filter: /./, namespace: "old" }, ({ path }) => ({ contents: oldFile(path), resolveDir: "." }));
  },
};

const bundles = {};

function bundle(kind, isOld) {
  bundles[kind + isOld] ??= build({
    entryPoints: [fileURLToPath(new URL(kind === "React" ? "react-page.tsx" : "embed-page.ts", import.meta.url))],
    bundle: true,
    minify: true,
    write: false,
    tsconfig: "tsconfig.json",
    plugins: isOld ? [oldClient] : [],
  }).then(({ outputFiles }) => outputFiles[0].text);
  return bundles[kind + isOld];
}

/** "call NAME" calls that tool, "note" shows the widget, "tell" stops halfway, and all else is said back. */
function script({ inputs, text, action, context, step, resultOf }) {
  const name = text.match(/^call (.+)/)?.[1];
  const where = context.path === "/next" ? ", now at /next" : "";
  if (name) return step === 0 ? { call: name } : `Result: ${resultOf(name).value}${where}`;
  if (text === "note") return step === 0 ? { widget: note, props: { text: "Like this" } } : "Shown";
  if (text === "tell") return "Once **upon** a time, the end.";
  return `Heard ${action?.name ?? inputs.map(({ text }) => text).join(", ")}`;
}

/**
 * Serves a page under a strict policy: in "React" on the server's origin, or with the "embed" on another.
 * At /old, the same page runs the code of 0.1.0.
 */
export async function startSite(kind) {
  const model = pausedModel(script, (part) => part.delta === " the");
  const sidecall = createSidecall({
    agents: { shop: defineAgent({ model, tools: [count, pay, leave, openDialog], widgets: [note] }) },
    authenticate: kind === "React" ? () => ({ userId: "user" }) : authenticateKeys(),
    prefix: "/assistant",
    database: ":memory:",
  });
  onTestFinished(sidecall.close);
  const open = new Set();
  let isOffline = false;

  async function listener(request, response) {
    const path = request.url;
    const send = (type, body, headers) => response.writeHead(200, { "content-type": type, ...headers }).end(body);
    if (isOffline) return response.destroy();
    if (path === "/assistant/embed.js?old") return send("text/javascript", oldFile("embed.js"));
    if (path.endsWith("/page.js")) return send("text/javascript", await bundle(kind, path.startsWith("/old")));
    if (path.startsWith("/assistant/")) return open.add(response) && sidecall.node(request, response);
    const isOld = path === "/old";
    const tag = `<script src="${server}/assistant/embed.js${isOld ? "?old" : ""}" data-api-key="${apiKey}"></script>`;
    const html = `<!doctype html><div id="app"></div><dialog id="address"><input aria-label="Street"></dialog>
      ${kind === "React" ? "" : tag}<script src="${isOld ? "/old" : ""}/page.js"></script>`;
    const policy = `default-src 'self'; script-src 'self' ${server}; connect-src ${server}; ${trustedTypes}`;
    send("text/html", html, { "content-security-policy": policy });
  }

  const server = (await listen(listener)).url;
  const url = kind === "React" ? server : (await listen(listener)).url;
  const { token: apiKey } = await sidecall.keys.create({ kind: "publishable", agents: ["shop"], origins: [url] });
  return {
    url,
    finishTelling: model.finish,
    /** Cuts every connection, and each new one, as a line that has dropped does. */
    setOffline(value) {
      isOffline = value;
      if (value) for (const response of open) response.destroy();
    },
  };
}
