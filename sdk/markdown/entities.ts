import { characterEntitiesHtml4 } from "character-entities-html4";
import type { MarkdownNode } from "./tree.js";

const ENTITY = /(&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,31});)/gi;
// HTML 4's 252 names are a tenth of the size of all 2,125. HTML 5 gave the angle brackets other characters.
const common = new Map(Object.entries({ ...characterEntitiesHtml4, apos: "'", lang: "⟨", rang: "⟩" }));

/** For an attribute, where a rare name stays as it was written. */
export function decodeEntities(text: string): string {
  return text.replace(ENTITY, (entity) => characterOf(entity) ?? entity);
}

export function nodesFromText(text: string): MarkdownNode[] {
  return text
    .split(ENTITY)
    .map((part, index) => (index % 2 ? (characterOf(part) ?? { tag: "entity", text: part }) : part));
}

function characterOf(entity: string): string | undefined {
  if (entity[1] !== "#") return common.get(entity.slice(1, -1));
  const code = Number(`0${entity.slice(2, -1)}`);
  return code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? String.fromCodePoint(code) : "\ufffd";
}
