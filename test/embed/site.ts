import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import { SignJWT } from "jose";
import { defineTool, defineWidgetSchema } from "sidecall";
import { authenticateJwt, authenticateKeys, createSidecall, defineAgent, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { onTestFinished } from "vitest";
import * as z from "zod";
import { chatIn } from "../browser/browser.js";
import { hostCss } from "../browser/fixture/host-css.js";

const secret = "a secret for tests, of 32 bytes or more";
export const trustedTypes = "require-trusted-types-for 'script'; trusted-types 'none'";
const tool = (name, spec = { approval: false }) => defineTool({ name, description: name, ...spec });
const tools = [
  tool("cart.read"),
  tool("navigate"),
  tool("pay", { input: z.looseObject({}) }),
  tool("ask", { mode: "human" }),
  implement(tool("book", { mode: "backend", approval: false }), (_, { ask }) => ask("When?", z.object({}))),
];
const props = z.object({ text: z.string() });
const note = defineWidgetSchema({ name: "Note", description: "A note.", props, actions: { like: z.object({}) } });

/**
 * "call NAME" calls that tool and says what came of it, "note" shows the widget, and all else is said back.
 * "look" tells of the context, or fails if that says so.
 */
function script({ text, action, context, step, resultOf, has }) {
  if (text === "look") {
    if (context.isBroken) throw Object.assign(new Error("deliberate"), { statusCode: 400, isRetryable: false });
    return [`Sees ${context.product}`, { source: { title: "Manual", url: "https://docs.example/a" } }];
  }
  const name = text.match(/^call (.+)/)?.[1];
  if (text === "note" && step === 0) return { widget: note, props: { text: "A note that streams in pieces" } };
  if (!name) return `Heard ${action?.name ?? text}`;
  if (step === 0) return { call: name, input: name === "pay" ? { sum: 5 } : {} };
  return `Result: ${JSON.stringify(resultOf(name).value)}${has("cart.read") ? "" : " (no cart)"}`;
}

export function tokenOf(userId: string): Promise<string> {
  const token = new SignJWT({ sub: userId, aud: "shop" }).setProtectedHeader({ alg: "HS256" });
  return token.setExpirationTime("1y").sign(new TextEncoder().encode(secret));
}

export async function serve(host: string, listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://${host}:${server.address().port}`;
}

/** Serves the embed's files from a folder, as a CDN or a server of another version does. */
export async function serveBuild(folder, request, response) {
  const file = await readFile(`${folder}/${request.url.split("?")[0].split("/").at(-1)}`).catch(() => undefined);
  response.writeHead(file ? 200 : 404, { "content-type": "text/javascript", "access-control-allow-origin": "*" });
  response.end(file);
}

export const cartScript = `Sidecall.registerTool("cart.read", async () => JSON.parse(localStorage.cart ?? "[]"));`;

/**
 * Serves a Sidecall on one origin, and on another a page with the tag, `site.script` after it, unkind styles and a
 * strict policy. The page does not say its encoding.
 */
export async function startSite({
  attributes = "",
  host = "127.0.0.1",
  isListed = true,
  listsPage = false,
  delayMs = 1,
  ...options
} = {}) {
  const model = scriptedModel(script, { delayMs });
  const logged = [];
  const calls = [];
  const server = await serve(host, (request, response) => {
    const name = request.url.split("?")[0].split("/").at(-1);
    if (name.endsWith(".js")) site.downloads.push(name);
    else calls.push({ name, request, response });
    if (name.endsWith(".js") && site.build) serveBuild(site.build(name), request, response);
    else sidecall.node(request, response);
  });
  const url = await serve(host, (request, response) => {
    const key = site.apiKey === undefined ? "" : `data-api-key="${site.apiKey}"`;
    const tag = `<script src="${site.scriptFolder}/embed.js" ${key} ${site.attributes}></script>`;
    const script = { "/page.js": site.script, ...site.scripts }[request.url];
    const [type, body] =
      script !== undefined
        ? ["javascript", script]
        : request.url === "/host.css"
          ? ["css", hostCss]
          : ["html", `<!doctype html>${site.html(tag, request.url)}`];
    response.writeHead(200, { "content-type": `text/${type}`, "content-security-policy": site.policy }).end(body);
  });
  const sidecall = createSidecall({
    agents: {
      shop: defineAgent({
        model,
        instructions: "Help.",
        tools,
        widgets: [note],
        pageTools: true,
        attachments: ["text"],
      }),
    },
    authenticate: authenticateKeys({ identify: authenticateJwt({ secret, audience: "shop" }) }),
    prefix: "/assistant",
    database: ":memory:",
    logger: { error: (line) => logged.push(line) },
    cors: listsPage ? { origins: [url], credentials: true } : undefined,
    ...options,
  });
  onTestFinished(sidecall.close);
  const origins = [isListed ? url : "https://elsewhere.example"];
  const { key, token } = await sidecall.keys.create({ kind: "publishable", agents: ["shop"], origins });
  const site = {
    url,
    server,
    apiKey: token,
    attributes,
    script: cartScript,
    scriptFolder: `${server}/assistant`,
    policy: `default-src 'self'; script-src 'self' ${server}; connect-src ${server}; ${trustedTypes}`,
    html: (tag, _path) => `<link rel="stylesheet" href="/host.css">${tag}<p>Shop</p><script src="/page.js"></script>`,
    /** More of the site's scripts, by path. */
    scripts: {},
    /** Set it to give the folder that each of the embed's files comes from. */
    build: undefined,
    downloads: [],
    logged,
    calls,
    posts: (name) => calls.filter((call) => call.name === name && call.request.method === "POST"),
    revoke: () => sidecall.keys.revoke(key.id),
  };
  return site;
}

export async function visit(page, site, path = "/") {
  await page.goto(site.url + path);
  return chatIn(page);
}
