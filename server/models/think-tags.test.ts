import { expect, test } from "vitest";
import { splitThinkTags } from "./think-tags.js";

function split(deltas: string[]): [reasoning: string, text: string] {
  let [reasoning, text] = ["", ""];
  const filter = splitThinkTags((part) => {
    if (part.type === "reasoning-delta") reasoning += part.delta;
    if (part.type === "text-delta") text += part.delta;
    if (part.type === "text-withdrawn") text = "";
  });
  for (const delta of deltas) filter.push({ type: "text-delta", id: "0", delta });
  filter.end();
  return [reasoning, text];
}

const asItIs = (text: string) => [text, "", text];

test.each([
  ["<think>Hm</think>Yes", "Hm", "Yes"],
  ["\n<think>\na < b </th\n</think>\n\nYes, <think> is a tag", "a < b </th\n", "Yes, <think> is a tag"],
  ["<thinking>Hm</thinking> Yes", "Hm", "Yes"],
  ["<think>\n\n</think>\n\nYes", "", "Yes"],
  ["<think>Cut sh", "Cut sh", ""],
  ["Hm.\n</think>\nYes</think>", "Hm.\n", "Yes</think>"],
  ["</think>Yes", "", "Yes"],
  asItIs("Write <think>this</think> first."),
  asItIs("It ends at `</think>`."),
  asItIs("It ends at </think> always."),
  asItIs("```\n</think>\n```"),
  asItIs("<thin"),
  asItIs("  <b>1 <"),
])("%j is read in the same way wherever it is split", (whole, reasoning, text) => {
  const ways = [[...whole], ...[...whole].map((_, at) => [whole.slice(0, at), whole.slice(at)])];
  for (const deltas of ways) expect(split(deltas)).toEqual([reasoning, text]);
});
