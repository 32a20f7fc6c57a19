import type { ChatItem, MessageItem, SourceItem } from "../client/state.js";

/** A source as the chat draws it. */
export interface NumberedSource extends SourceItem {
  /** Its place among the sources of its turn, from 1. */
  number?: number;
}

/** A message as the chat draws it. */
export interface CitingMessage extends MessageItem {
  /** Its text with a mark, such as "[^7.0]", wherever a source is cited. */
  markedText?: string;
  /** What those marks name, by label. */
  sources?: ReadonlyMap<string, NumberedSource>;
}

const known = new WeakMap<ChatItem, { inputs: unknown[]; row: ChatItem }>();

/** Gives the same row as last time while its inputs are the same, so that it is not drawn again. */
function derived<Row extends ChatItem>(item: ChatItem, inputs: unknown[], make: () => Row): Row {
  const before = known.get(item);
  if (before?.inputs.length === inputs.length && inputs.every((input, at) => input === before.inputs[at])) {
    return before.row as Row;
  }
  const row = make();
  known.set(item, { inputs, row });
  return row;
}

/** Numbers the sources, joins the pieces into which a provider has cut an answer, and marks where each is cited. */
export function withCitations(items: readonly ChatItem[]): readonly ChatItem[] {
  if (!items.some((item) => item.type === "source" || "continues" in item)) return items;
  const turns = new Map<number, NumberedSource[]>();
  const pieces = new Map<ChatItem, MessageItem[]>();
  const rows: ChatItem[] = [];
  let answer: MessageItem[] | undefined;
  for (const item of items) {
    if (item.type === "source") {
      const sources = turns.get(item.turnId) ?? [];
      const number = sources.length + 1;
      const row = derived(item, [number], () => ({ ...item, number }));
      turns.set(item.turnId, [...sources, row]);
      rows.push(row);
    } else if (item.type === "message" && item.continues && answer) answer.push(item);
    else {
      answer = item.type === "message" && item.role === "assistant" && !item.posted ? [item] : undefined;
      if (answer) pieces.set(item, answer);
      rows.push(item);
    }
  }
  const lastAnswers = new Map([...pieces.keys()].map((item) => [item.turnId, item]));
  const all = [...turns.values()].flat();
  return rows.map((item) => {
    const parts = pieces.get(item);
    if (!parts) return item;
    const own = turns.get(item.turnId) ?? [];
    const isLast = lastAnswers.get(item.turnId) === item;
    return derived(item, [isLast, all[0], ...parts, ...own], () => joined(parts, all, isLast ? own : []));
  });
}

/** `drawnOn` are cited at the end, if a tool added them and the text cites none of them. */
function joined(parts: MessageItem[], all: NumberedSource[], drawnOn: NumberedSource[]): CitingMessage {
  const [first, last] = [parts[0], parts.at(-1)] as [MessageItem, MessageItem];
  const text = parts.map((part) => part.text).join("");
  if (parts.length === 1 && !first.citations && !drawnOn.length && !text.includes("[^")) return first;
  let markedText = parts.reduce(withMarks, "");
  const labels = drawnOn.flatMap(({ id, label }) => (label && id < first.id ? `[^${label}]` : []));
  if (last.status === "complete" && !labels.some((mark) => text.includes(mark))) {
    markedText = addMark(markedText, labels.join(""));
  }
  const sources = new Map(all.map((source) => [source.label ?? `${source.id}.0`, source]));
  // What is copied, or drawn by the app, has no marks.
  const plain = text.replace(/\[\^\d+\.\d+\]/g, "");
  return { ...first, text: plain, status: last.status, markedText, sources };
}

function withMarks(before: string, { text, citations = [] }: MessageItem): string {
  const characters = citations.length ? [...text] : [text];
  let marked = before;
  let done = 0;
  for (const { sourceId, start, end } of citations) {
    marked = addMark(marked + characters.slice(done, start).join(""), `[^${sourceId}.0]`);
    done = Math.max(done, end);
  }
  return marked + characters.slice(done).join("");
}

/** Puts a mark after the last word, or below a last line that a mark would break, such as a fence. */
function addMark(text: string, mark: string): string {
  const words = text.trimEnd();
  if (mark && /^\s*(?:[`~=-]{3,}|\$\$|\\\])$/.test(words.slice(words.lastIndexOf("\n") + 1))) {
    return `${words}\n\n${mark}${text.slice(words.length)}`;
  }
  const end = words.endsWith("|") ? words.slice(0, -1).trimEnd().length : words.length;
  return text.slice(0, end) + mark + text.slice(end);
}
