import { type ContentPart, contentToText, type RunAgentInput, type UserMessage } from "@ag-ui/core";
import { Code, type ConnectError } from "@connectrpc/connect";
import { RunState, type Session } from "../../../gen/ts/sidecall/v1/session_pb.js";
import type { Manifest } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callsOf } from "../../../sdk/timeline/calls.js";
import type { SessionClient } from "../../commands/local-client.js";
import { giveResults, resume } from "./answers.js";
import { hasCode, ignoring, invalid } from "./errors.js";
import { isWithPerson } from "./handoff.js";
import { keyOf } from "./ids.js";
import { unansweredMessage } from "./input.js";
import { wholeTimeline } from "./snapshot.js";

/** What came of a request. */
export interface RequestOutcome {
  /** Empty if nothing has been said in the thread yet. */
  sessionId: string;
  /** The session as the request found it, if there was one. */
  before?: Session;
  /** Whether the request had a message or an answer that the log lacked. */
  hadNews?: boolean;
  /** Why a `resume` entry was refused. AG-UI wants that as an event, and not as an HTTP status. */
  refusal?: ConnectError;
}

/** Turns what is new in a request into commands. The rest of its history never reaches the log. */
export async function takeRequest(
  client: SessionClient,
  agent: string,
  input: RunAgentInput,
  manifest: Manifest,
): Promise<RequestOutcome> {
  const thread = { agent, sessionKey: keyOf(input.threadId) };
  const before = (await client.getSession(thread).catch(ignoring(Code.NotFound)))?.session;
  const sessionId = before?.id ?? "";
  const scope = { client, sessionId, manifest, calls: callsOf(before?.items ?? []) };
  let hadNews: boolean;
  try {
    hadNews = await resume(scope, input.resume ?? []);
  } catch (refusal) {
    if (!hasCode(refusal, Code.InvalidArgument, Code.FailedPrecondition)) throw refusal;
    return { sessionId, refusal };
  }
  if (await giveResults(scope, input.messages)) hadNews = true;

  const message = unansweredMessage(input);
  const isRunning = before?.run?.state === RunState.RUNNING;
  // Sending an old message again does nothing, but stopping its run would.
  const known = before && message && isRunning ? await wholeTimeline(client, before) : (before?.items ?? []);
  const requestId = keyOf(message?.id ?? "");
  if (message && !known.some((item) => item.requestId === requestId)) {
    if (!message.id) throw invalid("the new message needs an id");
    const attachmentIds = await upload(client, thread, message);
    // A front end that sends a message has left the run before it, which the message would otherwise queue behind.
    if (isRunning) await client.stopRun({ sessionId, requestId: keyOf(`stop for ${requestId}`) });
    const text = contentToText(message.content);
    const sent = await client.sendMessage({ ...thread, text, attachmentIds, manifest, requestId });
    return { sessionId: sent.sessionId, before, hadNews: true };
  }

  // With no messages at all, the front end only wants to read the thread.
  if (input.messages.length > 0) {
    if (!before) throw invalid("a new thread's messages must end with one from the user");
    if (before.run?.state === RunState.FAILED && !isWithPerson(before)) {
      await client.regenerate({ sessionId, manifest, requestId: keyOf(`retry at ${before.cursor}`) });
    }
  }
  return { sessionId, before, hadNews };
}

async function upload(client: SessionClient, thread: { agent: string; sessionKey: string }, { content }: UserMessage) {
  const ids: string[] = [];
  for (const part of typeof content === "string" ? [] : content) {
    if (part.type === "text") continue;
    const { attachment } = await client.uploadAttachment({ ...thread, ...fileOf(part) });
    if (attachment) ids.push(attachment.id);
  }
  return ids;
}

function fileOf({ type, source, metadata }: Exclude<ContentPart, { type: "text" }>) {
  if (source.type !== "data") throw invalid(`the ${type} must be sent as data, since the server fetches nothing`);
  const name = typeof metadata?.filename === "string" ? metadata.filename : type;
  return { name, data: Buffer.from(source.value, "base64") };
}
