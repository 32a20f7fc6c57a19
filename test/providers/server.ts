import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Failure, Provider, Reply, Step } from "./provider.js";
import { checkRequest } from "./rules.js";

const apiKey = "test-key";

export interface RecordedRequest {
  body: unknown;
  system: string;
  tools: string[];
  /** Every result in the history. An output is text, or JSON as text. */
  results: { name: string | undefined; output: string }[];
  userTexts: string[];
  /** Why the server refused the request, if it did. A refused request uses up no reply. */
  refusal: string | undefined;
}

export interface RunningProvider {
  model: LanguageModelV3;
  url: string;
  requests: RecordedRequest[];
  close(): Promise<void>;
}

/** Starts a loopback server that answers each valid request with the next reply. */
export async function startProvider(provider: Provider, replies: Reply[]): Promise<RunningProvider> {
  const remaining = [...replies];
  const requests: RecordedRequest[] = [];
  const steps: Step[] = [];

  async function respond(request: IncomingMessage): Promise<string[] | Failure> {
    if (request.url !== provider.path) return { status: 404, message: `No such path: ${request.url}` };
    const body = await json(request);
    const refusal = findRefusal(provider, request, body, steps);
    requests.push({ ...summarize(provider, body), body, refusal: refusal?.message });

    const reply = refusal ?? remaining.shift() ?? { status: 400, message: "The test has no reply left" };
    if ("status" in reply) return reply;
    const step = { id: randomBytes(12).toString("hex"), body, answer: reply };
    steps.push(step);
    return provider.stream(step);
  }

  const server = createServer(async (request, response) => {
    const outcome = await respond(request).catch(badRequest);
    if (Array.isArray(outcome)) {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const event of outcome) response.write(event);
      response.end();
    } else {
      response.writeHead(outcome.status, { "content-type": "application/json", ...outcome.headers });
      response.end(JSON.stringify(provider.errorBody(outcome)));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function close(): Promise<void> {
    server.close().closeAllConnections();
    await once(server, "close");
  }

  return { model: provider.createModel(url, apiKey), url, requests, close };
}

function findRefusal(provider: Provider, request: IncomingMessage, body: unknown, steps: Step[]): Failure | undefined {
  const { header, prefix = "", refusalStatus } = provider.auth;
  if (request.headers[header] !== prefix + apiKey) return { status: refusalStatus, message: "API key not valid" };
  try {
    checkRequest(provider, body, steps);
  } catch (error) {
    return badRequest(error);
  }
}

function badRequest(error: unknown): Failure {
  return { status: 400, message: (error as Error).message };
}

function summarize(provider: Provider, body: unknown): Omit<RecordedRequest, "body" | "refusal"> {
  const { system, tools, entries } = provider.read(body);
  const names = new Map(entries.filter((entry) => entry.type === "call").map(({ id, name }) => [id, name]));
  return {
    system: system.join("\n"),
    tools: tools.map(({ name }) => name),
    results: entries
      .filter((entry) => entry.type === "result")
      .map(({ id, output }) => ({ name: names.get(id), output })),
    userTexts: entries.flatMap((entry) => (entry.type === "user" ? [entry.text] : [])),
  };
}
