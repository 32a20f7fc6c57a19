import { ok } from "node:assert";
import { chunks, dataEvent, idOf, usage } from "./events.js";
import { createGoogleGenerativeAI } from "./packages.js";
import type { Entry, Events, Provider, Step } from "./provider.js";

type Schema = Record<string, unknown>;

interface Content {
  role: "user" | "model";
  parts: {
    text?: string;
    thoughtSignature?: string;
    functionCall?: { id: string; name: string; args: unknown };
    functionResponse?: { id: string; response: { content?: unknown; error?: unknown } };
  }[];
}

interface Body {
  systemInstruction?: { parts: { text: string }[] };
  contents: Content[];
  tools?: { functionDeclarations?: { name: string; parameters?: Schema; parametersJsonSchema?: Schema }[] }[];
}

const modelId = "gemini-3-flash-preview";

/** Google's documented stand-in for the signature of a call that another model made. */
const placeholderSignature = "skip_thought_signature_validator";

const errorStatuses: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

export const gemini: Provider<Body> = {
  name: "gemini",
  streamsReasoning: true,
  createModel: (baseURL, apiKey) => createGoogleGenerativeAI({ baseURL, apiKey })(modelId),
  path: `/models/${modelId}:streamGenerateContent?alt=sse`,
  // Unlike the others, Gemini answers a wrong key with 400.
  auth: { header: "x-goog-api-key", refusalStatus: 400 },
  toolNamePattern: /^[a-zA-Z_][\w.:-]{0,63}$/,
  callIdPattern: /./,
  read: ({ systemInstruction, contents, tools = [] }) => ({
    system: systemInstruction?.parts.map(({ text }) => text) ?? [],
    tools: tools
      .flatMap((tool) => tool.functionDeclarations ?? [])
      .map((tool) => ({ name: tool.name, schema: tool.parameters ?? tool.parametersJsonSchema ?? { type: "object" } })),
    entries: contents.flatMap(entriesOf),
  }),
  check,
  signatureOf: ({ id }) => `sig_${id}`,
  stream,
  errorEvent: dataEvent({ error: { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" } }),
  overflowMessage: "The input token count (1048577) exceeds the maximum number of tokens allowed (1048576).",
  errorBody: ({ status, message }) => ({
    error: { code: status, message, status: errorStatuses[status] ?? "UNKNOWN" },
  }),
};

function entriesOf({ role, parts }: Content): Entry[] {
  return parts.flatMap(({ text, functionCall, functionResponse }): Entry[] => {
    if (functionCall) return [{ type: "call", id: functionCall.id, name: functionCall.name }];
    if (functionResponse) {
      const { error, content = error } = functionResponse.response;
      const output = typeof content === "string" ? content : JSON.stringify(content);
      return [{ type: "result", id: functionResponse.id, output }];
    }
    return text === undefined ? [] : [{ type: role === "user" ? "user" : "assistant", text }];
  });
}

function check({ contents }: Body, earlier: Step<Body>[]): void {
  const signatures = new Set([placeholderSignature, ...earlier.map(({ id }) => `sig_${id}`)]);
  for (const [index, { parts }] of contents.entries()) {
    const at = `contents[${index}]`;
    ok(parts.length > 0, `${at}.parts must not be empty`);
    for (const { text, thoughtSignature, functionCall } of parts) {
      ok(text !== "" || thoughtSignature, `${at}: empty text parameter`);
      ok(!thoughtSignature || signatures.has(thoughtSignature), `${at}: Corrupted thought signature`);
      ok(!functionCall || functionCall.args?.constructor === Object, `${at}: args must be an object`);
    }
    const calls = parts.filter((part) => part.functionCall);
    const responses = contents[index + 1]?.parts.filter((part) => part.functionResponse) ?? [];
    ok(calls.length === responses.length, `${at}: the next turn must hold one function response for each call`);
  }
}

function stream({ id, answer: { reasoning, text, calls = [], finish, reason } }: Step<Body>): Events {
  const event = (parts: object[], finishReason?: string) =>
    dataEvent({
      responseId: id,
      candidates: [{ content: { role: "model", parts }, finishReason }],
      usageMetadata: { promptTokenCount: usage.input, candidatesTokenCount: finishReason && usage.output },
    });
  // Calls arrive whole. The signature is on the first of them, or else on the last, empty text.
  const parts: object[] = calls.map((call) => ({
    functionCall: { id: idOf(call), name: call.name, args: call.input || undefined },
  }));
  const last = { text: "" };
  Object.assign(parts[0] ?? last, { thoughtSignature: `sig_${id}` });

  const content = [
    ...chunks(reasoning).map((text) => event([{ text, thought: true }])),
    ...chunks(text).map((text) => event([{ text }])),
    ...(parts.length > 0 ? [event(parts)] : []),
  ];
  return { content, ending: [event([last], reason ?? (finish === "length" ? "MAX_TOKENS" : "STOP"))] };
}
