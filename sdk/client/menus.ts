import * as limits from "../contract/limits.js";
import type { Mention } from "../contract/mention.js";
import type { Draft } from "./drafts.js";
import { followsWord, mentionsIn, splitAtMentions } from "./mentions.js";

/** One line of a menu. Once chosen, it is a mention whose text is the menu's character and this label. */
export interface MenuChoice extends Omit<Mention, "text"> {
  label: string;
  /** Shown beside the label, and not sent. */
  description?: string;
}

/** A list, which is filtered by what is typed, or a function that searches for that. */
export type Menu =
  | readonly MenuChoice[]
  | ((query: string, context: { signal: AbortSignal }) => readonly MenuChoice[] | Promise<readonly MenuChoice[]>);

/** By the character that opens each, such as "@". "/" opens its menu only at the start of a message. */
export type Menus = Readonly<Record<string, Menu | undefined>>;

/** What is typed for a menu: its character at `start`, and then `query`, up to the caret at `end`. */
export interface MenuQuery {
  trigger: string;
  query: string;
  start: number;
  end: number;
}

/** Up to three words, so that a full name can be searched for and a whole sentence is not. */
const queryShape = /^(\S+( \S*){0,2})?$/;
const longestQuery = 60;
const mostChoices = 50;

/** The menu that the text before the caret asks for, if any. */
export function menuQueryAt({ draft, mentions }: Draft, end: number, menus: Menus): MenuQuery | undefined {
  if (mentions.length >= limits.messageMentions) return undefined;
  const last = splitAtMentions(draft, mentions).findLast(({ start }) => start < end);
  if (!last || last.mention) return undefined;
  for (let start = end - 1; start >= Math.max(last.start, end - 1 - longestQuery); start--) {
    // Chinese and Japanese keyboards type "＠" and "／".
    const trigger = draft.charAt(start).normalize("NFKC");
    const isInPlace = trigger === "/" ? draft.slice(0, start).trim() === "" : !followsWord(draft, start);
    if (!menus[trigger] || !isInPlace) continue;
    const query = draft.slice(start + 1, end);
    return queryShape.test(query) ? { trigger, query, start, end } : undefined;
  }
  return undefined;
}

/** What a menu offers for a query. In a list, case and accents do not matter, and labels that start with it come first. */
export async function searchMenu(menu: Menu, query: string, signal: AbortSignal): Promise<MenuChoice[]> {
  if (typeof menu === "function") return (await menu(query, { signal })).slice(0, mostChoices);
  const wanted = folded(query);
  const found = menu.map((choice) => ({ choice, at: folded(choice.label).indexOf(wanted) }));
  const ranked = [...found.filter(({ at }) => at === 0), ...found.filter(({ at }) => at > 0)];
  return ranked.slice(0, mostChoices).map(({ choice }) => choice);
}

function folded(text: string): string {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  // By way of capitals, "ı" is "i" and "ß" is "ss".
  return bare.toUpperCase().toLowerCase();
}

/** The draft with a choice in place of what was typed for it, and where the caret then belongs. */
export function withChoice(
  { draft, mentions }: Draft,
  { trigger, start, end }: MenuQuery,
  { type, id, label, data }: MenuChoice,
): Draft & { caret: number } {
  const name = trigger + label.replace(/\s+/g, " ").trim();
  // Ids from plain JavaScript are often numbers.
  const mention = { type, id: String(id), text: name, ...(data && { data }) };
  const isAnothers = (other: Mention): boolean =>
    other.text === mention.text && (other.type !== type || other.id !== mention.id);
  for (let count = 2; mentions.some(isAnothers); count++) mention.text = `${name} (${count})`;
  const before = `${draft.slice(0, start)}${mention.text} `;
  const text = before + draft.slice(end).replace(/^ /, "");
  return { draft: text, mentions: mentionsIn(text, [mention, ...mentions]), caret: before.length };
}

/** The draft's text without a mention, or the space after it. */
export function withoutMention({ draft, mentions }: Draft, removed: Mention): string {
  const pieces = splitAtMentions(draft, mentions);
  const rest = pieces.map(({ text, mention }, at) => {
    if (mention === removed) return "";
    return pieces[at - 1]?.mention === removed ? text.replace(/^ /, "") : text;
  });
  return rest.join("");
}
