// Models indent what belongs to "1." by two spaces, where CommonMark wants three. marked's tokens are regrouped for that.
import type { Token, Tokens } from "marked";

/** Leaves out blank lines, and moves each block that is indented under a numbered item into that item. */
export function blocksOf(tokens: readonly Token[]): Token[] {
  const blocks: Token[] = [];
  let gap = "";
  for (const token of tokens.flatMap(levelsOf)) {
    if (token.type === "space") {
      gap = token.raw;
      continue;
    }
    const last = blocks.at(-1);
    const longer = isNumbered(last) && continued(last, token, gap + token.raw);
    if (longer) blocks.pop();
    blocks.push(longer || token);
    gap = "";
  }
  return blocks;
}

/** The list with the next block in it, if that belongs there. */
function continued(list: Tokens.List, next: Token, added: string): Tokens.List | undefined {
  const item = list.items.at(-1) as Tokens.ListItem;
  const raw = list.raw + added;
  if (belongsTo(item, next)) {
    const grown = { ...item, raw: item.raw.trimEnd() + endingOf(list) + added, tokens: [...item.tokens, next] };
    return { ...list, raw, items: list.items.with(-1, grown), loose: list.loose || next.type === "paragraph" };
  }
  if (!isNumbered(next) || delimiterOf(next) !== delimiterOf(list)) return undefined;
  return { ...list, raw, items: [...list.items, ...next.items], loose: list.loose || next.loose };
}

/** marked reads an indented "1." as the next item. This cuts a list there, and again where the indent ends. */
function levelsOf(list: Token): Token[] {
  if (!isNumbered(list)) return [list];
  const levels: Tokens.List[] = [];
  for (const item of list.items) {
    const level = levels.at(-1);
    if (level && !belongsTo(level.items.at(-1) as Token, item) && !isUnder(item, level)) {
      level.items.push(item);
      level.raw += item.raw;
    } else levels.push({ ...list, start: Number.parseInt(item.raw, 10), raw: item.raw, items: [item] });
  }
  if (levels.length === 1) return [list];
  const last = levels.at(-1) as Tokens.List;
  last.raw = last.raw.trimEnd() + endingOf(list);
  return levels;
}

/** A number other than 1 is the next item, however it is aligned. */
function belongsTo(item: Token, block: Token): boolean {
  return isUnder(item, block) && !(block as Tokens.Code).codeBlockStyle && !/^ *(?!1\D)\d+[.)]\s/.test(block.raw);
}

const isNumbered = (token?: Token): token is Tokens.List => token?.type === "list" && token.ordered;
const isUnder = (outer: Token, inner: Token): boolean => inner.raw.search(/\S/) >= outer.raw.search(/\S/) + 2;
const delimiterOf = ({ raw }: Token) => /[.)]/.exec(raw)?.[0];
const endingOf = ({ raw }: Token): string => raw.slice(raw.trimEnd().length);
