import { type ComponentProps, createElement, memo, type ReactNode, useRef } from "react";
import { PAGE_SIZE, type Pages } from "../markdown/pages.js";
import { type ParsedMarkdown, parseMarkdown } from "../markdown/parse.js";
import type { MarkdownElement, MarkdownNode } from "../markdown/tree.js";
import { imageSource } from "../markdown/urls.js";
import { CodeBlock, Pre, scrolls } from "./code-block.js";
import { SafeLink } from "./link.js";
import { prepareRoot } from "./root.js";
import { usePart } from "./use-part.js";

export interface MarkdownProps {
  text: string;
  /** More text is coming, so half-written syntax is completed or held back instead of shown. */
  streaming?: boolean;
  /** Origins that images may load from, such as "https://cdn.example.com". Default: none, and images show as links. */
  imageOrigins?: readonly string[];
}

/** Shows a model's Markdown. HTML in it stays text, and as it grows only its end is parsed and rendered again. */
export function Markdown({ text, streaming, imageOrigins = [] }: MarkdownProps): ReactNode {
  // Only a cache, so it is safe to write in a render that React repeats or abandons.
  const parsed = useRef<ParsedMarkdown>(undefined);
  parsed.current = parseMarkdown(text, streaming, parsed.current);
  return (
    <div ref={prepareRoot} className="sc-markdown" dir="auto">
      {renderBlocks(parsed.current.blocks, { origins: imageOrigins.join(" ") })}
    </div>
  );
}

const LONG_TABLE_ROWS = 256;

interface Scope {
  /** One string, so that an array written inline does not defeat `memo`. */
  origins: string;
  inTightList?: boolean;
  inLink?: boolean;
}

const Block = memo(({ node, ...scope }: Scope & { node: MarkdownElement | Pages<MarkdownNode> }) => {
  const Code = usePart("CodeBlock", CodeBlock);
  if (!("tag" in node)) {
    const page = renderBlocks(node, scope);
    return (node[0] as MarkdownElement).tag === "tr" ? <tbody>{page}</tbody> : page;
  }
  if (!Code || node.tag !== "pre") return renderElement(node, scope);
  return <Code code={((node.blocks ?? []) as unknown[]).flat(2).join("")} language={node.language} />;
});

function renderBlocks(blocks: Pages<MarkdownNode>, scope: Scope): ReactNode[] {
  return blocks.map((node, key) => (typeof node === "string" ? node : createElement(Block, { key, node, ...scope })));
}

function renderElement(element: MarkdownElement, scope: Scope, key?: number): ReactNode {
  const { tag, blocks, inlines, head, url = "", title, alt } = element;
  const isList = tag === "ul" || tag === "ol";
  const inner = {
    origins: scope.origins,
    inTightList: isList ? !element.loose : tag === "li" && scope.inTightList,
    inLink: scope.inLink || tag === "a",
  };
  const children = blocks
    ? renderBlocks(blocks, inner)
    : inlines?.map((node, index) => (typeof node === "string" ? node : renderElement(node, inner, index)));

  if (tag === "a" || tag === "img") {
    const src = tag === "img" && imageSource(url, scope.origins.split(" "));
    if (src) return <img key={key} src={src} alt={alt} title={title} />;
    const label = children ?? (alt || url);
    return scope.inLink ? (
      label
    ) : (
      <SafeLink key={key} url={url} title={title}>
        {label}
      </SafeLink>
    );
  }
  if (tag === "pre") return <Pre language={element.language}>{children}</Pre>;
  if (head) {
    return (
      <div className="sc-table" {...scrolls}>
        <table {...evenIfLong(element)}>
          <thead>{renderBlocks([head], inner)}</thead>
          {children && <tbody>{children.slice(0, PAGE_SIZE)}</tbody>}
          {children?.slice(PAGE_SIZE)}
        </table>
      </div>
    );
  }
  if (tag === "input") {
    // A screen reader says these signs in its own language.
    return (
      <input key={key} type="checkbox" aria-label={element.checked ? "☑" : "☐"} disabled checked={element.checked} />
    );
  }
  if (tag === "p" && scope.inTightList) return children;
  return createElement(tag, { key, start: element.start, "data-align": element.align }, children);
}

/** With columns that fit their content, the browser lays out every row again for each new one. */
function evenIfLong({ head, blocks = [] }: MarkdownElement): ComponentProps<"table"> | undefined {
  if ((blocks as unknown[]).flat(2).length <= LONG_TABLE_ROWS) return undefined;
  return { className: "sc-even", style: { minWidth: `${(head?.inlines?.length ?? 0) * 6}em` } };
}
