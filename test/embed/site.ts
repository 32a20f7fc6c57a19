import { once } from "node:events";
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

async function serve(host: string, listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://${host}:${server.address().port}`;
}

export const cartScript = `Sidecall.registerTool("cart.read", async () => JSON.parse(localStorage.cart ?? "[]"));`;

/**
 * Serves a Sidecall on one origin, and on another a page with the tag, `site.script` after it, unkind styles and a
 * strict policy. The page does not say its encoding.
 */
export async function startSite({ attributes = "", host = "127.0.0.1", isListed = true, ...options } = {}) {
  const model = scriptedModel(script, { delayMs: 1 });
  const sidecall = createSidecall({
    agents: { shop: defineAgent({ model, instructions: "Help.", tools, widgets: [note], pageTools: true }) },
    authenticate: authenticateKeys({ identify: authenticateJwt({ secret, audience: "shop" }) }),
    prefix: "/assistant",
    database: ":memory:",
    ...options,
  });
  onTestFinished(sidecall.close);
  const calls = [];
  const server = await serve(host, (request, response) => {
    if (!request.url.endsWith(".js")) calls.push({ name: request.url.split("/").at(-1), request, response });
    sidecall.node(request, response);
  });
  const url = await serve(host, (request, response) => {
    const tag = `<script src="${server}/assistant/embed.js" data-api-key="${site.apiKey}" ${attributes}></script>`;
    const html = `<!doctype html><link rel="stylesheet" href="/host.css">${tag}<p>Shop</p><script src="/page.js"></script>`;
    const files = { "/page.js": ["javascript", site.script], "/host.css": ["css", hostCss] };
    const [type, body] = files[request.url] ?? ["html", html];
    const policy = `default-src 'self'; script-src 'self' ${server}; connect-src ${server}; require-trusted-types-for 'script'`;
    response.writeHead(200, { "content-type": `text/${type}`, "content-security-policy": policy }).end(body);
  });
  const origins = [isListed ? url : "https://elsewhere.example"];
  const { key, token } = await sidecall.keys.create({ kind: "publishable", agents: ["shop"], origins });
  const site = {
    url,
    server,
    apiKey: token,
    script: cartScript,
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
