import { wordsOf } from "../../sdk/markdown/tree.js";
import { titleSourceOf } from "../engine/title.js";

/** Gives the words that the start of some Markdown shows. */
export type PlainTextOf = (markdown: string) => string;

/** The parser is loaded here, so that a server starts without it. */
export async function loadPlainText(): Promise<PlainTextOf> {
  const { parseMarkdown } = await import("../../sdk/markdown/parse.js");
  return (markdown) => wordsOf(parseMarkdown(titleSourceOf(markdown)).blocks);
}
