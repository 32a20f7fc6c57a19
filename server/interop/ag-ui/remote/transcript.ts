import { type AGUIEvent, contentToText, EventType, type Message, type ToolCallResultEvent } from "@ag-ui/core";
import * as limits from "../../../../sdk/contract/limits.js";
import { screenProviderOutcome } from "../../../access/screening.js";
import type { Offer } from "../../../agents/offer.js";
import { type ProviderOutcome, settleProviderCall, startProviderCall } from "../../../engine/provider-calls.js";
import { parseJson, wellFormedJson } from "../../../json.js";
import { isObjectJson } from "../../../models/call-input.js";
import { type Job, screenOf } from "../../../runtime/job.js";
import { resultOf } from "../../../runtime/output.js";
import { type Block, Recorder } from "../../../runtime/recorder.js";
import { malformed, tooLarge } from "./faults.js";
import type { Thread } from "./history.js";
import type { RemoteAgentOptions } from "./options.js";

/** An id is stored, and goes back with every later request. */
const idLength = 1_024;

/** Writes what a remote agent says and does to the log as it comes, and notes the agent's own ids for it. */
export class Transcript {
  readonly recorder: Recorder;
  /** By the call's id. */
  readonly resultIds = new Map<string, string>();
  readonly encryptedValues = new Map<string, string>();
  /** The blocks that the agent's latest snapshot lacks. */
  unkept = new Set<Block>();
  hasSnapshot = false;

  private readonly messageIds = new Map<Block, string>();
  /** The events that have started and not ended, by kind and id. False for one that is not shown. */
  private readonly open = new Map<string, boolean>();
  private encryptedLength = 0;

  constructor(
    private readonly job: Job,
    private readonly offered: readonly Offer[],
    private readonly ownTools: RemoteAgentOptions["ownTools"],
    private readonly thread: Thread,
  ) {
    this.recorder = new Recorder(job.output, offered, {}, screenOf(job), (name) => this.ownToolOf(name));
  }

  messageIdOf(block: Block): string | undefined {
    return this.messageIds.get(block) ?? (block.kind === "call" ? undefined : block.id);
  }

  /** This step's latest call with the agent's id. */
  callOf(id: string | undefined): Block | undefined {
    return this.recorder.blocks.findLast((block) => block.kind === "call" && block.id === id);
  }

  async record(event: AGUIEvent): Promise<void> {
    switch (event.type) {
      case EventType.TEXT_MESSAGE_START:
        // Only the server speaks for the user or the app.
        return this.start("text", event.messageId, (event.role ?? "assistant") === "assistant");
      case EventType.TEXT_MESSAGE_CONTENT:
        return this.append("text", event.messageId, event.delta);
      case EventType.TEXT_MESSAGE_END:
        return this.end("text", event.messageId);
      case EventType.REASONING_MESSAGE_START:
        return this.start("reasoning", event.messageId, true);
      case EventType.REASONING_MESSAGE_CONTENT:
        return this.append("reasoning", event.messageId, event.delta);
      case EventType.REASONING_MESSAGE_END:
        return this.end("reasoning", event.messageId);
      case EventType.TOOL_CALL_START:
        return this.startCall(event.toolCallId, event.toolCallName, event.parentMessageId);
      case EventType.TOOL_CALL_ARGS:
        return this.append("tool-input", event.toolCallId, event.delta);
      case EventType.TOOL_CALL_END:
        return this.end("tool-input", event.toolCallId);
      case EventType.TOOL_CALL_RESULT:
        return this.addResult(event);
      case EventType.REASONING_ENCRYPTED_VALUE:
        return this.keepEncrypted(event.entityId, event.encryptedValue);
      case EventType.MESSAGES_SNAPSHOT:
        return this.catchUp(event.messages);
    }
  }

  private ownToolOf(name: string) {
    const given = this.ownTools && Object.hasOwn(this.ownTools, name) ? this.ownTools[name] : undefined;
    return { title: given?.title ?? "", effect: given?.effect ?? "mutating", showResult: given?.showResult ?? true };
  }

  private start(kind: Kind, id: string, isShown: boolean): void {
    if (this.open.has(`${kind} ${checked(id)}`)) throw malformed(`${kind} ${id} started twice`);
    if (this.open.set(`${kind} ${id}`, isShown).size > limits.stepItems) throw malformed("too many messages are open");
    if (isShown && kind !== "tool-input") this.recorder.record({ type: `${kind}-start`, id });
  }

  private isShown(kind: Kind, id: string): boolean {
    const isShown = this.open.get(`${kind} ${checked(id)}`);
    if (isShown === undefined) throw malformed(`${kind} ${id} goes on without having started`);
    return isShown;
  }

  private append(kind: Kind, id: string, delta: string): void {
    if (this.isShown(kind, id)) this.recorder.record({ type: `${kind}-delta`, id, delta });
  }

  private end(kind: Kind, id: string): void {
    const isShown = this.isShown(kind, id);
    this.open.delete(`${kind} ${id}`);
    if (!isShown) return;
    const { toolName = "", text = "" } = this.callOf(id) ?? {};
    const call = { type: "tool-call", toolCallId: id, toolName, input: text } as const;
    this.recorder.record(kind === "tool-input" ? call : { type: `${kind}-end`, id });
  }

  private startCall(id: string, toolName: string, parentId: string | undefined): void {
    // Some agents announce a call again as they resume it.
    const isNew = !this.thread.heldCalls.has(id);
    this.start("tool-input", id, isNew);
    if (!isNew) return;
    const providerExecuted = !this.offered.some(({ alias }) => alias === toolName);
    this.recorder.record({ type: "tool-input-start", id, toolName, providerExecuted });
    if (parentId) this.messageIds.set(this.callOf(id) as Block, checked(parentId));
  }

  private async addResult(result: Pick<ToolCallResultEvent, "toolCallId" | "messageId" | "content">, isError = false) {
    const { toolCallId: id, messageId, content } = result;
    if (this.open.has(`tool-input ${id}`)) this.end("tool-input", id);
    const block = this.callOf(id);
    const name = block?.toolName ?? this.thread.heldCalls.get(id);
    // Some agents repeat the results that they were sent.
    if (name === undefined) return;
    this.resultIds.set(id, checked(messageId));
    const { output } = this.job;
    if (block && !block.runByProvider) {
      // The agent has answered a call to one of the app's tools itself, so the app must not run it too.
      block.runByProvider = true;
      const json = isObjectJson(block.text) ? wellFormedJson(block.text.toWellFormed()) : "{}";
      output.write((change) => startProviderCall(change, resultOf(block.added), id, json));
    }
    const readable = readableOf(contentToText(content));
    this.recorder.count(readable.value);
    const isShown = this.ownToolOf(name).showResult;
    const outcome = { providerCallId: id, readable, isError, isShown };
    const screened = await screenProviderOutcome(screenOf(this.job), name, outcome);
    output.endEntry();
    output.write((change) => settleProviderCall(change, screened));
  }

  private keepEncrypted(id: string, value: string | undefined): void {
    if (!value || this.encryptedValues.get(id) === value) return;
    this.encryptedLength += checked(id).length + value.length;
    if (this.encryptedLength > limits.inputBytes) throw tooLarge("encrypted values", limits.inputBytes);
    this.encryptedValues.set(id, value.toWellFormed());
  }

  /** The log is the truth about earlier steps. For this one, a snapshot adds what was never streamed, and settles the ids. */
  private async catchUp(snapshot: Message[]): Promise<void> {
    const { blocks } = this.recorder;
    const kept = new Set<Block>();
    const keep = (block: Block | undefined, id: string): void => {
      if (block) this.messageIds.set(block, checked(id));
      if (block) kept.add(block);
    };
    const latest = snapshot.slice(snapshot.findLastIndex(({ role }) => role === "user") + 1);
    for (const message of latest) {
      const { id, role } = message;
      if (role === "tool" && this.resultIds.has(message.toolCallId))
        this.resultIds.set(message.toolCallId, checked(id));
      else if (role === "tool") {
        await this.addResult({ ...message, messageId: id, content: message.error ?? message.content }, !!message.error);
      }
      if (role !== "assistant" && role !== "reasoning") continue;
      const kind = role === "assistant" ? "text" : "reasoning";
      const isSame = (block: Block): boolean =>
        block.kind === kind && (this.messageIdOf(block) === id || (block.text === message.content && !kept.has(block)));
      if (message.content && !blocks.some(isSame) && !this.thread.holds(message) && !this.open.has(`${kind} ${id}`)) {
        this.start(kind, id, true);
        this.append(kind, id, message.content);
        this.end(kind, id);
      }
      for (const block of blocks.filter((each) => each.kind === kind && this.messageIdOf(each) === id)) keep(block, id);
      keep(blocks.find(isSame), id);
      if (!this.thread.holds(message)) this.keepEncrypted(id, message.encryptedValue);
      for (const call of role === "assistant" ? (message.toolCalls ?? []) : []) {
        if (!this.callOf(call.id) && !this.thread.callIds.has(call.id)) {
          this.startCall(call.id, call.function.name, id);
          this.append("tool-input", call.id, call.function.arguments);
          this.end("tool-input", call.id);
        }
        keep(this.callOf(call.id), id);
      }
    }
    this.hasSnapshot = true;
    // Many snapshots have no reasoning at all. A call that the app answers must go back with its result.
    const mayBeDropped = ({ kind, runByProvider }: Block): boolean => kind === "text" || runByProvider === true;
    this.unkept = new Set(blocks.filter((block) => mayBeDropped(block) && !kept.has(block)));
  }
}

type Kind = "text" | "reasoning" | "tool-input";

export function checked(id: string): string {
  if (id.length > idLength || !id.isWellFormed())
    throw malformed(`an id is over ${idLength} characters, or is not text`);
  return id;
}

/** AG-UI does not say whether a result is JSON. One that is over the limit keeps its start. */
function readableOf(given: string): ProviderOutcome["readable"] {
  const value = given.toWellFormed();
  if (Buffer.byteLength(value) > limits.resultBytes) {
    return { case: "text", value: `${value.slice(0, limits.resultBytes / 4).toWellFormed()}… [The rest is left out]` };
  }
  try {
    parseJson("", value);
    return { case: "json", value: wellFormedJson(value) };
  } catch {
    return { case: "text", value };
  }
}
