import { createElement, type ReactNode } from "react";
import { CopyButton } from "./copy-button.js";
import type { CodeProps } from "./parts.js";
import { useStrings } from "./provider.js";
import { usePart } from "./use-part.js";

/** What may scroll must be in reach of the keyboard. */
export const scrolls = { tabIndex: 0 };

export function CodeBlock({ code, language }: CodeProps): ReactNode {
  const strings = useStrings();
  const Highlighter = usePart("Highlighter", PlainCode);
  return (
    <div className="sc-code" dir="ltr">
      <div className="sc-caption">
        <span className="sc-line">{language}</span>
        <CopyButton text={code.replace(/\n$/, "")} label={strings.copyCode} />
      </div>
      <Pre language={language}>
        <Highlighter code={code} language={language} />
      </Pre>
    </div>
  );
}

export function Pre({ language, children }: { language: string | undefined; children: ReactNode }): ReactNode {
  return (
    <pre {...scrolls}>
      <code data-language={language}>{children}</code>
    </pre>
  );
}

/** Each page is a box of its own, so that as long code grows, the browser lays out only its last lines again. */
function PlainCode({ code }: CodeProps): ReactNode {
  const pages = code.match(/(?:[^\n]*\n|[^\n]+){1,64}/g) ?? [];
  return pages.map((page, key) => createElement("span", { key, className: "sc-page" }, page));
}
