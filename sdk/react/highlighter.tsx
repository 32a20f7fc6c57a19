import { createElement, memo, type ReactNode, useRef } from "react";
import type { highlight, Span } from "../optional/highlight.js";
import { useOnDemand } from "./on-demand.js";
import type { CodeProps } from "./parts.js";

const loadHighlighter = () => import("../optional/highlight.js");

const PAGE = /(?:[^\n]*\n|[^\n]+){1,32}/g;
/** Code past this many characters stays plain. */
const MOST_COLOURED = 20_000;

/**
 * Each page is a box of its own, so that as long code grows, only its last lines are coloured and laid out again.
 * Finished code is read as a whole, since a comment or a string may span two pages.
 */
export function Highlighter({ code, language = "", streaming }: CodeProps): ReactNode {
  const highlight = useOnDemand(language ? loadHighlighter : undefined)?.highlight;
  // Only a cache, so it is safe to write in a render that React repeats or abandons.
  const known = useRef({ code: "", pages: [""] });
  const kept = code.slice(0, known.current.code.length) === known.current.code ? known.current.pages.slice(0, -1) : [];
  const start = kept.reduce((sum, page) => sum + page.length, 0);
  const pages = [...kept, ...(code.slice(start).match(PAGE) ?? [""])];
  // The last line's ending is there before the line is whole.
  known.current = { code: code.slice(0, -1), pages };

  let length = 0;
  const coloured = pages.filter((page) => {
    length += page.length;
    return length <= MOST_COLOURED;
  });
  const boxes = streaming ? pages : [coloured.join(""), ...pages.slice(coloured.length)];
  const count = streaming ? coloured.length : 1;
  return boxes.map((text, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a page never moves
    <Page key={index} text={text} language={language} highlight={index < count ? highlight : undefined} />
  ));
}

const Page = /* @__PURE__ */ memo((props: { text: string; language: string; highlight?: typeof highlight }) => {
  const spans = props.highlight?.(props.text, props.language);
  return <span className="sc-page">{spans?.map(colour) ?? props.text}</span>;
});

function colour({ text, kind }: Span, key: number): ReactNode {
  return kind ? createElement("span", { key, "data-token": kind }, text) : text;
}
