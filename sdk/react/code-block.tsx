import type { ReactNode } from "react";
import { CopyButton } from "./copy-button.js";
import { Highlighter } from "./highlighter.js";
import type { CodeProps } from "./parts.js";
import { useStrings } from "./provider.js";
import { usePart } from "./use-part.js";

/** What may scroll must be in reach of the keyboard. */
export const scrolls = { tabIndex: 0 };

export function CodeBlock({ code, language, streaming }: CodeProps): ReactNode {
  const strings = useStrings();
  const Code = usePart("Highlighter", Highlighter);
  return (
    <div className="sc-code" dir="ltr">
      <div className="sc-caption">
        <span className="sc-line">{language}</span>
        <CopyButton text={code.replace(/\n$/, "")} label={strings.copyCode} />
      </div>
      <Pre language={language}>
        <Code code={code} language={language} streaming={streaming} />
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
