import { defineTool } from "../../sdk/contract/tool.js";
import { type BackendTool, implement, ToolFault } from "../agents/agent.js";
import { readAgainName } from "../models/cuts.js";
import { attachmentsOf, historyOf, resultTextOf } from "../models/history.js";
import { sliceOf } from "../sizes.js";
import type { Job } from "./job.js";
import { findFinished } from "./reads.js";

type Place = {
  item: number;
  file?: number;
  offset?: number;
};

/** Within the limit on a result, even if each character needs an escape. */
const pageLength = 40_000;
const count = { type: "integer", minimum: 0, maximum: 2 ** 31 };

/** On offer once a prompt has an excerpt or a summary. */
export const readAgain = defineTool({
  name: readAgainName,
  title: "Read again",
  description: "Read an earlier result or file of this conversation that is cut short or no longer shown.",
  mode: "backend",
  effect: "read-only",
  input: {
    type: "object",
    properties: { item: count, file: count, offset: { ...count, description: "Where to begin, in characters." } },
    required: ["item"],
  },
});

export function readAgainIn(job: Job): BackendTool {
  return implement(readAgain, async (input) => {
    const { item, file, offset = 0 } = input as Place;
    const whole = await contentAt(job, item, file);
    if (!whole) throw new ToolFault("There is no result or file there.");
    // The prompt has the file itself after this result.
    if (typeof whole !== "string") {
      return { shownNext: { id: whole.id, name: whole.name, mediaType: whole.mediaType, size: whole.size } };
    }
    const text = sliceOf(
      whole,
      offset,
      Math.min(pageLength, Math.floor(job.state.control.longestText * 0.75) || Infinity),
    );
    return { text, ...(offset + text.length < whole.length && { nextOffset: offset + text.length }) };
  });
}

/** A text, or else an image or a PDF. */
async function contentAt({ journal, store, state }: Job, itemId: number, index = 0) {
  const stored = await findFinished(journal, state, itemId);
  // What the model was never to read stays unread, such as the answer to a tool's own question.
  const [found] = historyOf(stored ? [stored] : []);
  if (!found || state.control.withheldItemIds.includes(itemId)) return undefined;
  const file = attachmentsOf(found.item)[index];
  if (!file) return resultTextOf(found);
  if (file.mediaType !== "text/plain") return file;
  return new TextDecoder().decode(await store.readAttachment(state.id, file.id));
}
