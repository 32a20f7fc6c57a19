import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Conversation, Failure, Provider, Reply, Step } from "./provider.js";
import { checkRequest } from "./rules.js";

const apiKey = "test-key";

interface RecordedRequest {
  body: unknown;
  system: string;
  tools: string[];
  /** Every result in the history. An output is text, or JSON as text. */
  results: { name: string | undefined; output: string }[];
  userTexts: string[];
  conversation: Conversation;
  /** False once the reply has ended, or the client has given it up. */
  isOpen: boolean;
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

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<Step | Failure> {
    if (request.url !== provider.path) return { status: 404, message: `No such path: ${request.url}` };
    const body = await json(request);
    const refusal = findRefusal(provider, request, body, steps);
    const recorded = { ...summarize(provider, body), body, refusal: refusal?.message, isOpen: true };
    requests.push(recorded);
    response.on("close", () => Object.assign(recorded, { isOpen: false }));

    const reply = refusal ?? remaining.shift() ?? { status: 400, message: "The test has no reply left" };
    if ("status" in reply) return reply;
    const step = { id: randomBytes(12).toString("hex"), body, answer: reply };
    // A broken step leaves nothing that a later request could refer to.
    if (!reply.fault) steps.push(step);
    return step;
  }

  const server = createServer(async (request, response) => {
    const outcome = await respond(request, response).catch(badRequest);
    if ("answer" in outcome) {
      streamStep(provider, outcome, response);
    } else {
      response.writeHead(outcome.status, { "content-type": "application/json", ...outcome.headers });
      response.end(JSON.stringify(outcome.body ?? provider.errorBody(outcome)));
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

function streamStep(provider: Provider, step: Step, response: ServerResponse): void {
  const { content, ending } = provider.stream(step);
  const { fault, events = [] } = step.answer;
  content.splice(1, 0, ...events);
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  for (const event of fault ? content : [...content, ...ending]) response.write(event);
  if (fault === "error") response.write(provider.errorEvent);
  if (fault === "cut") response.socket?.end();
  else if (fault !== "hang") response.end();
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

function summarize(provider: Provider, body: unknown): Omit<RecordedRequest, "body" | "refusal" | "isOpen"> {
  const conversation = provider.read(body);
  const { system, tools, entries } = conversation;
  const names = new Map(entries.filter((entry) => entry.type === "call").map(({ id, name }) => [id, name]));
  return {
    conversation,
    system: system.join("\n"),
    tools: tools.map(({ name }) => name),
    results: entries
      .filter((entry) => entry.type === "result")
      .map(({ id, output }) => ({ name: names.get(id), output })),
    userTexts: entries.flatMap((entry) => (entry.type === "user" ? [entry.text] : [])),
  };
}
