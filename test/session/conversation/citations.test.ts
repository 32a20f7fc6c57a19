// Citations, from the real provider packages to the text that the chat draws.

import { implement } from "sidecall/server";
import { expect, test } from "vitest";
import { createView } from "../../../sdk/client/view.js";
import { withCitations } from "../../../sdk/react/citations.js";
import { dataEvent, namedEvent } from "../../providers/events.js";
import { anthropic, gemini, openaiResponses, openrouter } from "../../providers/index.js";
import { backendTool } from "../app.js";
import { startWithProvider } from "../remote-model.js";

const [care, returns] = ["https://example.com/care", "https://example.com/returns"];

/** Each answer as it is drawn, with a source's number and title where it is cited. */
async function answersOf(provider, replies, agent = {}) {
  const { app, refusals } = await startWithProvider(provider, [...replies, { text: "Done." }], agent);
  const { sessionId } = await app.ask("go");
  await app.restart();
  const rows = withCitations(createView()((await app.session(sessionId)).items));
  await app.ask("more", { sessionId });
  expect(refusals()).toEqual([]);
  return rows
    .filter(({ role }) => role === "assistant")
    .map(({ text, markedText = text, sources }) =>
      markedText.replace(/\[\^(.+?)\]/g, (_, label) => `(${sources.get(label).number} ${sources.get(label).title})`),
    );
}

test("Anthropic's cited passages are joined into one answer", async () => {
  const block = (index, text, ...urls) => [
    namedEvent("content_block_start", { index, content_block: { type: "text", text: "" } }),
    ...urls.map((url) => {
      const citation = {
        type: "web_search_result_location",
        url,
        title: url.slice(20),
        cited_text: "…",
        encrypted_index: "E",
      };
      return namedEvent("content_block_delta", { index, delta: { type: "citations_delta", citation } });
    }),
    namedEvent("content_block_delta", { index, delta: { type: "text_delta", text } }),
    namedEvent("content_block_stop", { index }),
  ];
  const events = [
    ...block(5, "So, "),
    ...block(6, "wax them.\n\n", care),
    ...block(7, "Or return them", returns, care),
  ];
  expect(await answersOf(anthropic, [{ events, text: "." }])).toEqual([
    "So, wax them.(1 care)\n\nOr return them(2 returns)(1 care).",
  ]);
});

test("OpenAI's link in brackets becomes a number, and a file is cited where it says", async () => {
  const [link, at] = [`([example.com](${care}))`, { output_index: 5, item_id: "msg_5" }];
  const item = { type: "message", id: "msg_5", role: "assistant" };
  const annotations = [
    { type: "url_citation", url: care, title: "Care", start_index: 12, end_index: 12 + link.length },
    { type: "file_citation", file_id: "file_1", filename: "guide.pdf", index: 22 + link.length },
  ];
  const events = [
    namedEvent("response.output_item.added", { ...at, item }),
    namedEvent("response.output_text.delta", { ...at, delta: `👢 Wax them. ${link} Dry them. Then rest.` }),
    ...annotations.map((annotation) => namedEvent("response.output_text.annotation.added", { ...at, annotation })),
    namedEvent("response.output_item.done", { ...at, item }),
  ];
  expect(await answersOf(openaiResponses, [{ events }])).toEqual([
    "👢 Wax them.(1 Care)  Dry them.(2 guide.pdf) Then rest.",
  ]);
});

test("Gemini's passages are found in the text, after it has ended", async () => {
  const groundingMetadata = {
    groundingChunks: [{ web: { uri: care, title: "Care" } }, { web: { uri: returns, title: "Returns" } }],
    groundingSupports: [
      { segment: { endIndex: 16, text: "Çizmeyi 👢 sil." }, groundingChunkIndices: [1] },
      { segment: { text: "Sonra cilala." }, groundingChunkIndices: [0, 1] },
      { segment: { text: "Not in the text" }, groundingChunkIndices: [0, 7] },
    ],
  };
  const events = [dataEvent({ candidates: [{ content: { role: "model", parts: [] }, groundingMetadata }] })];
  expect(await answersOf(gemini, [{ events, text: "Çizmeyi 👢 sil. Sonra cilala. Bitti." }])).toEqual([
    "Çizmeyi 👢 sil.(2 Returns) Sonra cilala.(1 Care)(2 Returns) Bitti.",
  ]);
});

test("OpenRouter's source is cited where it says, if it says", async () => {
  const cite = (url, end_index) => ({
    type: "url_citation",
    url_citation: { url, title: "Care", start_index: 0, end_index },
  });
  const events = [{ content: "Wax them." }, { annotations: [cite(care, 9), cite(returns, 0)] }].map((delta) =>
    dataEvent({ id: "1", choices: [{ index: 0, delta }] }),
  );
  expect(await answersOf(openrouter, [{ events, text: " Then rest." }])).toEqual(["Wax them.(1 Care) Then rest."]);
});

test.each([
  ["where the model writes its mark", "Return them.[^2.2] Or not.", "Return them.(2 Returns) Or not."],
  ["at the end, if the model writes no mark", "```\nwax\n```", "```\nwax\n```\n\n(1 Care)(2 Returns)"],
])("a tool's source is cited %s", async (_, text, expected) => {
  let marks: string[];
  const search = implement(backendTool("search", { effect: "read-only" }), (_, { addSource }) => {
    const sources = [{ url: care, title: "Care" }, { title: "Returns" }, { url: care }, { url: "file:///x" }];
    marks = sources.map(addSource);
    return marks;
  });
  const replies = [{ calls: [{ name: "search", input: {} }] }, { text }];
  expect(await answersOf(anthropic, replies, { tools: [search] })).toEqual([expected]);
  expect(marks).toEqual(["[^2.1]", "[^2.2]", "[^2.1]", ""]);
});
