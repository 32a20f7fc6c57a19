import { type ComponentProps, createElement, memo, type ReactNode, useContext, useRef } from "react";
import { directionOf, directionOfParagraph } from "../markdown/direction.js";
import { lengthOf, PAGE_SIZE, type Pages } from "../markdown/pages.js";
import { type ParsedMarkdown, parseMarkdown } from "../markdown/parse.js";
import type { MarkdownElement, MarkdownNode } from "../markdown/tree.js";
import { imageSource } from "../markdown/urls.js";
import { Boundary } from "./boundary.js";
import { CodeBlock, Pre, scrolls } from "./code-block.js";
import { Highlighter } from "./highlighter.js";
import { SafeLink } from "./link.js";
import { Citation, FootnoteMark } from "./marks.js";
import { Maths } from "./maths.js";
import { useOnDemand } from "./on-demand.js";
import type { CodeProps } from "./parts.js";
import { ComponentsContext } from "./provider.js";
import { prepareRoot } from "./root.js";
import { usePart } from "./use-part.js";

export interface MarkdownProps {
  text: string;
  /** More text is coming, so half-written syntax is completed or held back instead of shown. */
  streaming?: boolean;
  /** Origins that images may load from, such as "https://cdn.example.com". Default: none, and images show as links. */
  imageOrigins?: readonly string[];
}

/**
 * Shows a model's Markdown. HTML in it stays text, and as it grows only its end is parsed and rendered again.
 *
 * @example
 * <Markdown text="Boots are **20% off**." />;
 */
export function Markdown({ text, streaming, imageOrigins = [] }: MarkdownProps): ReactNode {
  // Only a cache, so it is safe to write in a render that React repeats or abandons.
  const parsed = useRef<ParsedMarkdown>(undefined);
  parsed.current = parseMarkdown(text, streaming, parsed.current);
  const direction = directionOf(text);
  return (
    <div ref={prepareRoot} className="sc-markdown" dir={direction}>
      {renderNodes(parsed.current.blocks, { origins: imageOrigins.join(" "), mayTurn: direction !== "auto" })}
    </div>
  );
}

const LONG_TABLE_ROWS = 256;

interface Scope {
  /** One string, so that an array written inline does not defeat `memo`. */
  origins: string;
  /** A paragraph here may run the other way from the text around it. */
  mayTurn?: boolean;
  inTightList?: boolean;
  inLink?: boolean;
}

/** The parts of a text that grow, or that there may be thousands of. Each is drawn again only when it is a new object. */
const Part = memo(({ node, ...scope }: Scope & { node: MarkdownElement | Pages<MarkdownNode> }) => {
  if ("tag" in node) return renderElement(node, scope);
  const page = renderNodes(node, scope);
  return (node[0] as MarkdownElement).tag === "tr" ? <tbody>{page}</tbody> : page;
});

function renderNodes(nodes: Pages<MarkdownNode>, scope: Scope): ReactNode[] {
  return nodes.map((node, key) => (typeof node === "string" ? node : createElement(Part, { key, node, ...scope })));
}

function renderElement(element: MarkdownElement, scope: Scope): ReactNode {
  const { tag, head, text = "", url = "", title, number } = element;
  const inner = {
    origins: scope.origins,
    mayTurn: scope.mayTurn && tag === "blockquote",
    inTightList: tag === "ul" || tag === "ol" ? !element.loose : tag === "li" && scope.inTightList,
    inLink: scope.inLink || tag === "a",
  };
  const children = element.children && renderNodes(element.children, inner);

  switch (tag) {
    case "a":
    case "img": {
      const src = tag === "img" && imageSource(url, scope.origins.split(" "));
      if (src) return <img src={src} alt={text} title={title} />;
      const label = children ?? (text || url);
      return scope.inLink ? (
        label
      ) : (
        <SafeLink url={url} title={title}>
          {label}
        </SafeLink>
      );
    }
    case "pre":
      return <Fence code={text} language={element.language} streaming={element.streaming} />;
    case "table":
      return (
        <div className="sc-table" {...scrolls}>
          <table {...evenIfLong(element)}>
            <thead>{head && renderNodes([head], inner)}</thead>
            {Boolean(children?.length) && <tbody>{children?.slice(0, PAGE_SIZE)}</tbody>}
            {children?.slice(PAGE_SIZE)}
          </table>
        </div>
      );
    case "input":
      // A screen reader says these signs in its own language.
      return <input type="checkbox" aria-label={element.checked ? "☑" : "☐"} disabled checked={element.checked} />;
    case "maths":
      return <Maths tex={text} display={element.display} />;
    case "entity":
      return <Entity written={text} />;
    case "citation":
      return <Citation label={text} inLink={scope.inLink} />;
    case "footnote-mark":
      return scope.inLink ? <sup>{number}</sup> : <FootnoteMark number={number} />;
    case "footnote":
      return (
        <ol className="sc-footnote" start={number} tabIndex={-1}>
          <li>{children}</li>
        </ol>
      );
    case "p":
      return scope.inTightList ? (
        children
      ) : (
        <p dir={scope.mayTurn ? directionOfParagraph(element) : undefined}>{children}</p>
      );
    default:
      return createElement(tag, { start: number, "data-align": element.align }, children);
  }
}

/** Code, or what the app draws for its language once it is whole. */
function Fence(props: CodeProps): ReactNode {
  const { fences = {} } = useContext(ComponentsContext);
  const Block = usePart("CodeBlock", CodeBlock);
  const code = Block ? (
    <Block {...props} />
  ) : (
    <Pre language={props.language}>
      <Highlighter {...props} />
    </Pre>
  );
  const language = props.language?.toLowerCase() ?? "";
  const Own = !props.streaming && Object.hasOwn(fences, language) && fences[language];
  return Own ? (
    <Boundary inputs={[props.code]} fallback={code}>
      <Own {...props} />
    </Boundary>
  ) : (
    code
  );
}

const loadEntities = () => import("../optional/entities.js");

function Entity({ written }: { written: string }): ReactNode {
  return useOnDemand(loadEntities)?.decode(written) ?? written;
}

/** With columns that fit their content, the browser lays out every row again for each new one. */
function evenIfLong({ head, children = [] }: MarkdownElement): ComponentProps<"table"> | undefined {
  if (lengthOf(children) <= LONG_TABLE_ROWS) return undefined;
  return { className: "sc-even", style: { minWidth: `${lengthOf(head?.children ?? []) * 6}em` } };
}
