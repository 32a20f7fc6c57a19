import { createElement, type ReactNode } from "react";
import { Boundary } from "./boundary.js";
import { CopyButton } from "./copy-button.js";
import { Pre } from "./markdown.js";
import { type CodeProps, usePart } from "./parts.js";
import { useStrings } from "./provider.js";

export function CodeBlock({ code, language }: CodeProps): ReactNode {
  const strings = useStrings();
  const Highlighter = usePart("Highlighter");
  return (
    <div className="sc-code" dir="ltr">
      <div className="sc-caption">
        <span className="sc-line">{language}</span>
        <CopyButton text={code.replace(/\n$/, "")} label={strings.copyCode} />
      </div>
      <Pre language={language}>
        {Highlighter ? (
          // A highlighter may not know the language, or may choke on code that is half written.
          <Boundary inputs={[code, Highlighter]} fallback={code}>
            <Highlighter code={code} language={language} />
          </Boundary>
        ) : (
          pagesOf(code).map((page, key) => createElement("span", { key, className: "sc-page" }, page))
        )}
      </Pre>
    </div>
  );
}

/** Each is a box of its own, so that as long code grows, the browser lays out only its last lines again. */
function pagesOf(code: string): string[] {
  return code.match(/(?:[^\n]*\n|[^\n]+){1,64}/g) ?? [];
}
