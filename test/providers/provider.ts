import type { LanguageModelV3 } from "@ai-sdk/provider";

/** What the model says in one step. */
interface Answer {
  reasoning?: string;
  text?: string;
  calls?: Call[];
  /** The finish reason, if it is not the one that fits. */
  finish?: "stop" | "length";
  /** The finish reason in the provider's own word, for any other. */
  reason?: string;
  /** Server-sent events to go before the text, for what only one format has. */
  events?: string[];
  /** What comes in place of the answer's ending: a clean end, a closed socket, nothing, or an error under HTTP 200. */
  fault?: "end" | "cut" | "hang" | "error";
}

export interface Call {
  name: string;
  /** Text is streamed as it is, so it may be cut or invalid. */
  input: object | string;
  /** Null leaves it out. Defaults to a new, legal one. */
  id?: string | null;
}

/** A step as server-sent events. */
export interface Events {
  content: string[];
  ending: string[];
}

/** An HTTP error, sent in the provider's own error format. */
export interface Failure {
  status: number;
  message: string;
  headers?: Record<string, string>;
  /** Sent in place of the usual body. */
  body?: object;
}

export type Reply = Answer | Failure;

export type Entry =
  | { type: "user" | "assistant"; text: string }
  | { type: "call"; id: string; name: string }
  | { type: "result"; id: string; output: string };

/** A request, whatever its wire format. */
export interface Conversation {
  system: string[];
  tools: { name: string; schema: Record<string, unknown> }[];
  entries: Entry[];
}

/** An answered request. `id` is random; the step's signatures and item ids are made from it. */
export interface Step<Body = unknown> {
  id: string;
  body: Body;
  answer: Answer;
}

/** One provider package, and the wire format that its server speaks. */
export interface Provider<Body = unknown> {
  name: string;
  /** False when the format has no place for an answer's reasoning. */
  streamsReasoning: boolean;
  createModel(baseURL: string, apiKey: string): LanguageModelV3;
  path: string;
  auth: { header: string; prefix?: string; refusalStatus: number };
  toolNamePattern: RegExp;
  callIdPattern: RegExp;
  read(body: Body): Conversation;
  /** Throws if the request breaks a rule that only this format has. */
  check?(body: Body, earlier: Step<Body>[]): void;
  /** The signature or item id that must come back with the results of this step's calls. */
  signatureOf?(step: Step<Body>): string | undefined;
  stream(step: Step<Body>): Events;
  /** The event by which a stream says that the provider has failed. */
  errorEvent: string;
  /** How the provider says that a prompt is too long. */
  overflowMessage: string;
  errorBody(failure: Failure): object;
}
