import type { ContentPart, PartFilter } from "./language-model.js";

const openingTags = ["<think>", "<thinking>"];
const loneClosingTag = "</think>";

/** One block of text, as far as it has been read. */
interface Reading {
  id: string;
  /** "unsure" is text that a closing tag would still turn into reasoning. "gap" is the space after a tag. */
  phase: "start" | "thinking" | "unsure" | "gap" | "text";
  closingTag: string;
  /** What may be the start of a tag. */
  held: string;
  /** What has been passed on in this phase. */
  passed: string;
}

/** The id of reasoning that was read from tags. No provider has signed it, or expects it back. */
export const taggedReasoningId = "sidecall:think";

/**
 * Turns `<think>…</think>` at the start of a text into reasoning. Some chat templates write the opening tag into the
 * prompt, so a closing tag alone counts too, unless the text is only talking about it.
 */
export function splitThinkTags(emit: (part: ContentPart) => void): PartFilter {
  let reading: Reading | undefined;
  let isFirst = true;

  function pass(block: Reading, text: string): void {
    const isThinking = block.phase === "thinking";
    const delta = isThinking && !block.passed ? text.trimStart() : text;
    if (!delta) return;
    if (block.phase !== "text") block.passed += delta;
    emit(
      isThinking
        ? { type: "reasoning-delta", id: taggedReasoningId, delta }
        : { type: "text-delta", id: block.id, delta },
    );
  }

  function enter(block: Reading, phase: Reading["phase"], rest: string): void {
    if (block.phase === "thinking") emit({ type: "reasoning-end", id: taggedReasoningId });
    Object.assign(block, { phase, passed: "" });
    read(block, rest);
  }

  function read(block: Reading, delta: string): void {
    const text = block.held + delta;
    block.held = "";
    if (block.phase === "text") pass(block, text);
    else if (block.phase === "start") readStart(block, text);
    else if (block.phase !== "gap") readToClosingTag(block, text);
    else if (text.trim()) enter(block, "text", text.trimStart());
  }

  function readStart(block: Reading, text: string): void {
    const start = text.trimStart();
    const tag = openingTags.find((each) => start.startsWith(each));
    if (tag) {
      block.closingTag = `</${tag.slice(1)}`;
      enter(block, "thinking", start.slice(tag.length));
    } else if (text.length < 100 && openingTags.some((each) => each.startsWith(start))) block.held = text;
    else enter(block, isFirst ? "unsure" : "text", text);
  }

  function readToClosingTag(block: Reading, text: string): void {
    const at = text.indexOf(block.closingTag);
    if (at < 0) {
      const last = text.lastIndexOf("<");
      if (last >= 0 && block.closingTag.startsWith(text.slice(last))) block.held = text.slice(last);
      pass(block, text.slice(0, text.length - block.held.length));
      return;
    }
    let thought = text.slice(0, at);
    if (block.phase === "unsure") {
      thought = block.passed + thought;
      if (isAboutTags(thought)) {
        enter(block, "text", text);
        return;
      }
      emit({ type: "text-withdrawn", id: block.id });
      enter(block, "thinking", "");
    }
    pass(block, thought);
    enter(block, "gap", text.slice(at + block.closingTag.length));
  }

  function release(): void {
    if (!reading) return;
    pass(reading, reading.held);
    reading.held = "";
    enter(reading, "text", "");
  }

  return {
    push(part) {
      if (part.type === "text-delta") {
        if (reading?.id !== part.id) {
          release();
          isFirst &&= !reading;
          reading = { id: part.id, phase: "start", closingTag: loneClosingTag, held: "", passed: "" };
        }
        read(reading, part.delta);
        if (part.providerMetadata) emit({ ...part, delta: "" });
        return;
      }
      if (part.type === "text-end" || part.type === "tool-input-start" || part.type === "tool-call") release();
      // A model whose provider separates its reasoning has none in its text.
      if (part.type === "reasoning-delta") isFirst = false;
      emit(part);
    },
    end: release,
  };
}

/** Whether a closing tag after this text is in a sentence, in quotes or in code. */
function isAboutTags(before: string): boolean {
  return before.includes("<think>") || /[ `"'“([]$/.test(before) || before.split("```").length % 2 === 0;
}
