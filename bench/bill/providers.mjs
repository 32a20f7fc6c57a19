// Stand-ins that answer as Anthropic and OpenAI do, and bill by their documented rules. A token is four characters of
// a block's JSON, a plain one costs 1, and nothing in the cache expires.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { chunk } from "../server/provider.mjs";

const readPrice = 0.1;
const leastCached = 1_024;

/** Each takes a request's body. `events` gives the stream of a call, or else of the text. */
export const providers = {
  anthropic() {
    const cache = new Set();
    return {
      modelAt: (baseURL) => createAnthropic({ baseURL, apiKey: "none" })("claude-sonnet-5-5"),
      /** The prefix up to each mark is written, at 1.25. A mark finds an earlier one within 20 blocks. */
      bill({ tools, system = [], messages, cache_control }) {
        const blocks = [
          ...tools,
          ...system,
          ...messages.flatMap(({ role, content }) => content.map((block) => ({ role, ...block }))),
        ];
        const prefixes = prefixesOf(blocks.map(({ cache_control: _, ...block }) => JSON.stringify(block)));
        const marks = blocks.flatMap((block, index) =>
          block.cache_control || (cache_control && index === blocks.length - 1) ? index : [],
        );
        assert.ok(marks.length <= 4);
        const found = marks.flatMap((index) => prefixes.slice(Math.max(0, index - 19), index + 1));
        const read = found.findLast(({ hash }) => cache.has(hash))?.tokens ?? 0;
        const written = marks.map((index) => prefixes[index]).filter(({ tokens }) => tokens >= leastCached);
        for (const { hash } of written) cache.add(hash);
        const cached = written.at(-1)?.tokens ?? 0;
        const { tokens } = prefixes.at(-1);
        return { tokens, read, cost: read * readPrice + (cached - read) * 1.25 + tokens - cached };
      },
      events: ({ call, text }) =>
        [
          { type: "message_start", message: { id: "answer", role: "assistant", usage: { input_tokens: 1 } } },
          {
            type: "content_block_start",
            index: 0,
            content_block: call
              ? { type: "tool_use", id: call.id, name: call.name, input: {} }
              : { type: "text", text: "" },
          },
          {
            type: "content_block_delta",
            index: 0,
            delta: call ? { type: "input_json_delta", partial_json: call.input } : { type: "text_delta", text },
          },
          { type: "content_block_stop", index: 0 },
          {
            type: "message_delta",
            delta: { stop_reason: call ? "tool_use" : "end_turn" },
            usage: { output_tokens: 1 },
          },
          { type: "message_stop" },
        ].map((event) => JSON.stringify(event)),
    };
  },

  openai() {
    const cache = new Set();
    return {
      modelAt: (baseURL) => createOpenAI({ baseURL, apiKey: "none" }).chat("gpt-5"),
      /** Any earlier prefix is read, in steps of 128 tokens, and writing is free. */
      bill({ tools, messages }) {
        const text = JSON.stringify([tools, messages]);
        const prefixes = prefixesOf(text.match(/.{1,512}/gs));
        const read = prefixes.findLast(({ hash, tokens }) => tokens >= leastCached && cache.has(hash))?.tokens ?? 0;
        for (const { hash } of prefixes) cache.add(hash);
        const { tokens } = prefixes.at(-1);
        return { tokens, read, cost: read * readPrice + tokens - read };
      },
      events: ({ call, text }) => [
        chunk(
          call
            ? {
                tool_calls: [
                  { index: 0, id: call.id, type: "function", function: { name: call.name, arguments: call.input } },
                ],
              }
            : { role: "assistant", content: text },
        ),
        chunk({}, call ? "tool_calls" : "stop"),
        "[DONE]",
      ],
    };
  },
};

function prefixesOf(pieces) {
  const hash = createHash("sha256");
  let tokens = 0;
  return pieces.map((piece) => {
    tokens += piece.length / 4;
    return { hash: hash.update(piece).copy().digest("hex"), tokens };
  });
}
