import type { ReactNode } from "react";
import { type Recap, ToolCallState } from "sidecall/protocol";
import { wordsOf } from "./format.js";

/** What the model reads in place of older items, as that stood at the slider's position. */
export function Summary({ recap }: { recap: Recap | undefined }): ReactNode {
  const { endId = 0, summary, effects = [], files = [] } = recap ?? {};
  return (
    <div className="scrolls padded recap">
      {endId > 0 ? (
        <>
          <h2>In place of the items before #{endId}, the model reads</h2>
          <p dir="auto">{summary}</p>
        </>
      ) : (
        <p className="muted">Nothing has been summarized.</p>
      )}
      {effects.length > 0 && (
        <>
          <h2>Calls that it is told had an effect</h2>
          <ul>
            {effects.map(({ itemId, name, state, input, count }) => (
              <li key={`${itemId} ${name} ${state}`}>
                {name} {count > 1 && `${count} times`} <code className="muted">{input}</code>{" "}
                {wordsOf(ToolCallState, state)}
              </li>
            ))}
          </ul>
        </>
      )}
      {files.length > 0 && (
        <p className="muted">Files that it can read again: {files.map(({ name }) => name).join(", ")}</p>
      )}
    </div>
  );
}
