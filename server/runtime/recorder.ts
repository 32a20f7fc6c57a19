import { ItemState, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { toolAlias } from "../../sdk/contract/names.js";
import type { Tool } from "../../sdk/contract/tool.js";
import { wireEffects, wireModes } from "../../sdk/contract/wire-names.js";
import type { Screen } from "../access/guards.js";
import { screenProviderOutcome } from "../access/screening.js";
import type { Offer } from "../agents/offer.js";
import { callIdOf } from "../engine/calls.js";
import type { Change, ItemInit } from "../engine/change.js";
import { type ProviderOutcome, settleProviderCall, startProviderCall } from "../engine/provider-calls.js";
import { wellFormedJson } from "../json.js";
import { isObjectJson } from "../models/call-input.js";
import { citationsIn, type GivenCitation } from "../models/citations.js";
import { StepFault } from "../models/failure.js";
import type { ContentPart, FileData, FinishPart, ProviderMetadata } from "../models/language-model.js";
import { providerOutcomeOf } from "../models/provider-results.js";
import type { Traits } from "../models/providers.js";
import { partLength, slicesOf } from "../sizes.js";
import { citationsAtFinish, storeCitations } from "./citations.js";
import { type Output, type Queued, resultOf, type Write } from "./output.js";
import { createSources, type Sources } from "./sources.js";

/** One run of text, reasoning or tool input from the model, or one file. It becomes one item. */
export interface Block {
  kind: "text" | "reasoning" | "call" | "file";
  /** The provider's id for it, which may be missing or used again. */
  id: string;
  /** The write that adds its item, and gives the id. Absent until there is something to show. */
  added?: Queued<number>;
  metadata?: ProviderMetadata;
  /** For a call: the tool's name as the model wrote it, and what that names. */
  toolName?: string;
  offer?: Offer;
  /** For a call: the whole input, once the provider has given it. */
  input?: string;
  runByProvider?: boolean;
  file?: { mediaType: string; data: Uint8Array };
  /** For text: it goes on from the block before. */
  continues?: boolean;
  /** For text: those that are not stored yet. */
  citations: GivenCitation[];
  /** What has been streamed. */
  text: string;
  /** The first half of a character whose second half is still to come. */
  held: string;
  unflushed?: { write: Write; text: string };
}

/** Writes a model's stream to the log as it comes. `blocks` ends up with those that became items, in order. */
export class Recorder {
  readonly blocks: Block[] = [];
  /** How many characters the model has written. */
  length = 0;
  /** Some files were over the limits. */
  hasLostFiles = false;

  /** No less than the entry that is being gathered holds. */
  private lengthInEntry = 0;
  private readonly lateOutcomes: ProviderOutcome[] = [];
  private readonly screenings: Promise<unknown>[] = [];
  private readonly open: Block[] = [];
  private readonly addSource: Sources;

  constructor(
    private readonly output: Output,
    private readonly offered: readonly Offer[],
    private readonly traits: Traits,
    private readonly screen: Screen,
    /** How to show a call of a tool that was not offered, if whoever takes the step has tools of its own. */
    private readonly ownToolOf?: (name: string) => Pick<Tool, "title" | "effect">,
  ) {
    this.addSource = createSources(output);
  }

  /** Says whether the part added anything. Only what counts towards a limit does, so no stream goes on for ever. */
  record(part: ContentPart): boolean {
    const before = this.length + this.blocks.length;
    const block = this.blockFor(part);
    // A signature often comes on an empty delta.
    if (block && part.providerMetadata) block.metadata = part.providerMetadata;
    if (block && "delta" in part) this.append(block, part.delta);
    if (part.type === "source" || (block && part.type === "text-end")) this.gatherCitations(part, block);
    return this.length + this.blocks.length > before;
  }

  /** Stores the citations that came after their text had ended. */
  endCitations(finish: FinishPart): void {
    for (const block of this.blocks.filter(({ kind }) => kind === "text")) {
      block.citations.push(...citationsAtFinish(finish, block.text));
      storeCitations(this.output, this.addSource, block);
    }
  }

  get hasBegun(): boolean {
    return this.blocks.length > 0;
  }

  /**
   * Waits until the guards have seen each result of the provider's tools. Gives those for calls of earlier steps, which
   * are stored with this step's end, since it may yet be discarded.
   */
  async endResults(): Promise<ProviderOutcome[]> {
    await Promise.all(this.screenings);
    return this.lateOutcomes;
  }

  private gatherCitations(part: ContentPart, ended: Block | undefined): void {
    const block = ended ?? [...this.blocks, ...this.open].findLast(({ kind }) => kind === "text");
    block?.citations.push(...citationsIn(part).slice(0, limits.stepItems - block.citations.length));
    if (ended) storeCitations(this.output, this.addSource, ended);
  }

  private begin(kind: Block["kind"], id: string, toolName?: string, runByProvider?: boolean): Block {
    const offer = toolName === undefined ? undefined : this.offerOf(toolName);
    const block: Block = { kind, id, toolName, offer, runByProvider, citations: [], text: "", held: "" };
    if (this.open.push(block) > limits.stepItems) throw tooMuch(`${limits.stepItems} parts`);
    // Providers open text blocks that they never fill. Empty reasoning is kept for its signature.
    if (kind !== "text") this.add(block);
    return block;
  }

  private offerOf(toolName: string): Offer | undefined {
    return this.offered.find(({ alias }) => alias === toolAlias(toolName));
  }

  private find(kind: Block["kind"], id: string): Block | undefined {
    return this.open.findLast((block) => block.id === id && block.kind === kind);
  }

  private add(block: Block): void {
    block.continues = this.traits.cutsText && block.kind === "text" && this.blocks.at(-1)?.kind === "text";
    if (this.blocks.push(block) > limits.stepItems) throw tooMuch(`${limits.stepItems} parts`);
    block.added = this.output.write((change) => {
      const stepId = change.state.control.lastStepId;
      const tool = block.offer?.tool ?? this.ownToolOf?.(block.toolName ?? "");
      return change.add({ stepId, state: ItemState.STREAMING, content: contentOf(block, tool, change) }).id;
    });
  }

  private append(block: Block, delta: string): void {
    block.text += delta;
    let text = block.held + delta;
    const last = text.charCodeAt(text.length - 1);
    block.held = last >= 0xd800 && last < 0xdc00 ? text.slice(-1) : "";
    if (block.held) text = text.slice(0, -1);
    if (!text) return;
    this.count(text);
    if (!block.added) this.add(block);
    if (text.length <= partLength) this.writeDelta(block, text);
    else for (const slice of slicesOf(text, partLength)) this.writeDelta(block, slice);
  }

  /** Counts text towards the step's limit. */
  count({ length }: string): void {
    this.length += length;
    if (this.length > limits.outputBytes) throw tooMuch(`${limits.outputBytes} characters`);
  }

  private writeDelta(block: Block, text: string): void {
    this.lengthInEntry += text.length;
    if (this.lengthInEntry > partLength) {
      this.output.endEntry();
      this.lengthInEntry = text.length;
    }
    if (block.unflushed && this.output.isLast(block.unflushed.write)) {
      block.unflushed.text += text;
      return;
    }
    const write: Write = (change) =>
      change.emit({ case: "delta", value: unflushed.text.toWellFormed() }, resultOf(block.added));
    const unflushed = { write, text };
    block.unflushed = unflushed;
    this.output.write(write);
  }

  private close(block: Block): Block {
    this.open.splice(this.open.indexOf(block), 1);
    if (block.added && block.kind !== "call")
      this.output.write((change) => change.end(resultOf(block.added), ItemState.COMPLETE));
    return block;
  }

  private withdraw(block: Block | undefined): void {
    if (!block?.added) return;
    const { added } = block;
    this.output.write((change) => change.remove([{ id: resultOf(added) }]));
    this.blocks.splice(this.blocks.indexOf(block), 1);
    this.open.splice(this.open.indexOf(block), 1);
    this.length -= block.text.length;
  }

  private addResult(part: Extract<ContentPart, { type: "tool-result" }>): void {
    const call = this.blocks.findLast(({ id, runByProvider }) => runByProvider && id === part.toolCallId);
    const { imageTool } = this.traits;
    const image = imageTool && call?.offer?.tool?.provider?.id === imageTool ? Object(part.result).result : undefined;
    if (image) this.addFile("image/png", image);
    const outcome = providerOutcomeOf(image ? { ...part, result: { result: "" } } : part, call?.offer);
    this.count(outcome.exact?.valueJson ?? outcome.readable.value);
    const name = this.offerOf(part.toolName)?.tool?.name ?? part.toolName;
    const screening = screenProviderOutcome(this.screen, name, outcome).then((screened) => {
      this.output.endEntry();
      if (call) this.output.write((change) => settleProviderCall(change, screened));
      else this.lateOutcomes.push(screened);
    });
    this.screenings.push(screening);
  }

  private addFile(mediaType: string, given: FileData): Block | undefined {
    if (typeof given === "object" && "type" in given) {
      if (given.type === "data") return this.addFile(mediaType, given.data);
      // The server never fetches what a model names.
      this.addSource({ url: String(given.url) });
      return undefined;
    }
    const data = typeof given === "string" ? Buffer.from(given, "base64") : given;
    if (data.length === 0) return undefined;
    const sizes = [data.length, ...this.blocks.flatMap(({ file }) => file?.data.length ?? [])];
    const fits =
      data.length <= limits.attachmentBytes &&
      sizes.length <= limits.messageAttachments &&
      sizes.reduce((sum, size) => sum + size) <= limits.messageAttachmentBytes;
    this.hasLostFiles ||= !fits;
    return fits ? Object.assign(this.begin("file", ""), { file: { mediaType, data } }) : undefined;
  }

  private blockFor(part: ContentPart): Block | undefined {
    switch (part.type) {
      case "text-delta":
      case "reasoning-delta": {
        const kind = part.type === "text-delta" ? "text" : "reasoning";
        return this.find(kind, part.id) ?? this.begin(kind, part.id);
      }
      case "text-start":
      case "reasoning-start":
        return this.begin(part.type === "text-start" ? "text" : "reasoning", part.id);
      case "text-end":
      case "reasoning-end": {
        const block = this.find(part.type === "text-end" ? "text" : "reasoning", part.id);
        return block && this.close(block);
      }
      case "tool-input-start":
        return this.begin("call", part.id, part.toolName, part.providerExecuted);
      case "tool-input-delta":
      case "tool-input-end":
        // Some packages end a call as soon as its input parses, though more may follow.
        return (
          this.find("call", part.id) ??
          this.blocks.findLast(({ kind, id, runByProvider }) => kind === "call" && id === part.id && !runByProvider)
        );
      case "tool-call": {
        const { toolCallId: id, toolName, input } = part;
        // With ids missing or repeated, calls end in the order in which they began.
        const begun = this.open.find(
          (block) => block.kind === "call" && block.id === id && block.toolName === toolName,
        );
        const block = begun ?? this.begin("call", id, toolName, part.providerExecuted);
        if (!block.unflushed) this.append(block, input);
        block.input = input;
        block.runByProvider ||= part.providerExecuted;
        if (block.runByProvider) {
          const json = isObjectJson(input) ? wellFormedJson(input.toWellFormed()) : "{}";
          this.output.write((change) => startProviderCall(change, resultOf(block.added), id, json));
        }
        return this.close(block);
      }
      case "tool-result":
        if (!part.preliminary) this.addResult(part);
        return undefined;
      case "tool-approval-request":
        throw new StepFault("A tool of the model's provider asked for an approval, which cannot be given here.", false);
      case "text-withdrawn":
        this.withdraw(this.find("text", part.id));
        return undefined;
      case "file":
        return this.addFile(part.mediaType, part.data);
      case "source":
        this.addSource(part);
        return undefined;
      default:
        return undefined;
    }
  }
}

function contentOf(
  { kind, offer, toolName = "", runByProvider, continues }: Block,
  shown: Pick<Tool, "title" | "effect"> | undefined,
  { state, now }: Change,
): ItemInit["content"] {
  if (kind === "text" || kind === "file") return { case: "message", value: { role: Role.ASSISTANT, continues } };
  if (kind === "reasoning") return { case: "reasoning", value: {} };
  if (offer?.widget && !runByProvider) return { case: "widget", value: { name: offer.widget.name } };
  const tool = offer?.tool;
  return {
    case: "toolCall",
    value: {
      callId: callIdOf(state.id, now, state.control.lastItemId + 1),
      name: tool?.name ?? toolName.slice(0, 64).toWellFormed(),
      title: shown?.title,
      mode: runByProvider ? ToolMode.BACKEND : tool && wireModes[tool.mode],
      runByProvider,
      stateCall: tool?.stateCall,
      effect: shown && wireEffects[shown.effect],
      state: ToolCallState.PREPARING,
    },
  };
}

function tooMuch(limit: string): StepFault {
  return new StepFault(`The model wrote more than the limit of ${limit} in one step.`, false);
}
