import { ItemState, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { toolAlias } from "../../sdk/contract/names.js";
import { wireEffects, wireModes } from "../../sdk/contract/wire-names.js";
import type { Offer } from "../agents/offer.js";
import { callIdOf } from "../engine/calls.js";
import type { Change, ItemInit } from "../engine/change.js";
import { StepFault } from "../models/failure.js";
import type { ContentPart, ProviderMetadata } from "../models/language-model.js";
import { partLength, slicesOf } from "../sizes.js";
import { type Output, type Queued, resultOf, type Write } from "./output.js";
import { createSources } from "./sources.js";

/** One run of text, reasoning or tool input from the model. It becomes one item. */
export interface Block {
  kind: "text" | "reasoning" | "call";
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
  /** The first half of a character whose second half is still to come. */
  held: string;
  unflushed?: { write: Write; text: string };
}

/** Writes a model's stream to the log as it comes. `blocks` ends up with those that became items, in order. */
export class Recorder {
  readonly blocks: Block[] = [];
  /** How many characters the model has written. */
  length = 0;

  /** No less than the entry that is being gathered holds. */
  private lengthInEntry = 0;
  private readonly open: Block[] = [];
  private addSource: ReturnType<typeof createSources> | undefined;

  constructor(
    private readonly output: Output,
    private readonly offered: readonly Offer[],
  ) {}

  /** Says whether the part added anything. Only what counts towards a limit does, so no stream goes on for ever. */
  record(part: ContentPart): boolean {
    const before = this.length + this.blocks.length;
    const block = part.providerExecuted ? undefined : this.blockFor(part);
    if (!block) return false;
    // A signature often comes on an empty delta.
    if (part.providerMetadata) block.metadata = part.providerMetadata;
    if ("delta" in part) this.append(block, part.delta);
    return this.length + this.blocks.length > before;
  }

  private begin(kind: Block["kind"], id: string, toolName?: string): Block {
    const offer = toolName === undefined ? undefined : this.offered.find(({ alias }) => alias === toolAlias(toolName));
    const block: Block = { kind, id, toolName, offer, held: "" };
    if (this.open.push(block) > limits.stepItems) throw tooMuch(`${limits.stepItems} parts`);
    // Providers open text blocks that they never fill. Empty reasoning is kept for its signature.
    if (kind !== "text") this.add(block);
    return block;
  }

  private find(kind: Block["kind"], id: string): Block | undefined {
    return this.open.findLast((block) => block.id === id && block.kind === kind);
  }

  private add(block: Block): void {
    if (this.blocks.push(block) > limits.stepItems) throw tooMuch(`${limits.stepItems} parts`);
    block.added = this.output.write((change) => {
      const stepId = change.state.control.lastStepId;
      return change.add({ stepId, state: ItemState.STREAMING, content: contentOf(block, change) }).id;
    });
  }

  private append(block: Block, delta: string): void {
    let text = block.held + delta;
    const last = text.charCodeAt(text.length - 1);
    block.held = last >= 0xd800 && last < 0xdc00 ? text.slice(-1) : "";
    if (block.held) text = text.slice(0, -1);
    if (!text) return;
    this.length += text.length;
    if (this.length > limits.outputBytes) throw tooMuch(`${limits.outputBytes} characters`);
    if (!block.added) this.add(block);
    if (text.length <= partLength) this.writeDelta(block, text);
    else for (const slice of slicesOf(text, partLength)) this.writeDelta(block, slice);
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
        return this.begin("call", part.id, part.toolName);
      case "tool-input-delta":
      case "tool-input-end":
        return this.find("call", part.id);
      case "tool-call": {
        const { toolCallId: id, toolName, input } = part;
        // With ids missing or repeated, calls end in the order in which they began.
        const begun = this.open.find(
          (block) => block.kind === "call" && block.id === id && block.toolName === toolName,
        );
        const block = begun ?? this.begin("call", id, toolName);
        if (!block.unflushed) this.append(block, input);
        block.input = input;
        return this.close(block);
      }
      case "source":
        this.addSource ??= createSources(this.output);
        this.addSource(part);
        return undefined;
      default:
        return undefined;
    }
  }
}

function contentOf({ kind, offer, toolName = "" }: Block, { state, now }: Change): ItemInit["content"] {
  if (kind === "text") return { case: "message", value: { role: Role.ASSISTANT } };
  if (kind === "reasoning") return { case: "reasoning", value: {} };
  if (offer?.widget) return { case: "widget", value: { name: offer.widget.name } };
  const tool = offer?.tool;
  return {
    case: "toolCall",
    value: {
      callId: callIdOf(state.id, now, state.control.lastItemId + 1),
      name: tool?.name ?? toolName.slice(0, 64).toWellFormed(),
      title: tool?.title,
      mode: tool && wireModes[tool.mode],
      effect: tool && wireEffects[tool.effect],
      state: ToolCallState.PREPARING,
    },
  };
}

function tooMuch(limit: string): StepFault {
  return new StepFault(`The model wrote more than the limit of ${limit} in one step.`, false);
}
