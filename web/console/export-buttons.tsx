import { type ReactNode, useEffect, useRef, useState } from "react";
import { download } from "./download.js";
import { type Batch, type Exported, exportMatching, exportSession } from "./export-sessions.js";
import { Problem } from "./parts.js";
import { hrefOf, type Route } from "./route.js";
import { findRequestOf } from "./session-filter.js";
import { useAction } from "./use-loaded.js";

const type = "application/jsonl";

export function ExportOne({ sessionId }: { sessionId: string }): ReactNode {
  const action = useAction();
  const [exported, setExported] = useState<Exported>();
  async function save(): Promise<void> {
    const session = await exportSession(sessionId);
    download(`${sessionId}.jsonl`, [session.text], type);
    setExported(session);
  }
  return (
    <>
      <button type="button" aria-disabled={action.isBusy} onClick={() => action.run(save)}>
        Export
      </button>
      <Problem text={action.error} />
      {exported?.maskedTool && (
        <p className="note export-note" role="status">
          A replay will stop at <code>{exported.maskedTool}</code>, whose payloads are masked. To get them, run{" "}
          <code className="token">sidecall export {sessionId} --unmasked</code>
        </p>
      )}
    </>
  );
}

/** Saves all that the filters find as one file. */
export function ExportMatching({ query }: Pick<Route, "query">): ReactNode {
  const action = useAction();
  const [progress, setProgress] = useState("");
  const [saved, setSaved] = useState<Batch & { name: string }>();
  const current = useRef<AbortController>(undefined);
  useEffect(() => () => current.current?.abort(), []);

  async function save(): Promise<void> {
    current.current = new AbortController();
    const { signal } = current.current;
    setSaved(undefined);
    setProgress("Finding the sessions…");
    try {
      const onProgress = (done: number, total: number): void => setProgress(`Exporting ${done + 1} of ${total}…`);
      const batch = await exportMatching(findRequestOf(query), signal, onProgress);
      const name = `sessions-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.jsonl`;
      if (batch.sessions.length > 0)
        download(
          name,
          batch.sessions.map(({ text }) => text),
          type,
        );
      setSaved({ ...batch, name });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  return (
    <>
      <button type="button" aria-disabled={action.isBusy} onClick={() => action.run(save)}>
        Export for replay
      </button>
      <Problem text={action.error && `Nothing was saved. ${action.error}`} />
      {action.isBusy && (
        <p className="note export-note">
          {progress}{" "}
          <button type="button" onClick={() => current.current?.abort()}>
            Cancel
          </button>
        </p>
      )}
      {saved && <Saved {...saved} />}
    </>
  );
}

function Saved({ name, sessions, goneCount, isCut }: Batch & { name: string }): ReactNode {
  const masked = sessions.filter(({ maskedTool }) => maskedTool);
  return (
    <div className="note export-note" role="status">
      {sessions.length === 0 ? (
        <p>No session matches, so nothing was saved.</p>
      ) : (
        <p>
          Saved {sessionCount(sessions.length)}. Run <code className="token">npx sidecall replay {name}</code>
        </p>
      )}
      {isCut && <p>More match than one file holds, so these are the newest. Narrow the dates to export the rest.</p>}
      {goneCount > 0 && <p>Left out: {sessionCount(goneCount)}, deleted in the meantime.</p>}
      {masked.length > 0 && (
        <>
          <p className="caution">
            The replay of {sessionCount(masked.length)} will stop at a masked call. To get the payloads, run{" "}
            <code>sidecall export ID --unmasked</code> for each:
          </p>
          <ul>
            {masked.map(({ sessionId, title, maskedTool }) => (
              <li key={sessionId}>
                <code className="token">{sessionId}</code>{" "}
                <a href={hrefOf("session", { id: sessionId })} dir="auto">
                  {title || "Untitled"}
                </a>{" "}
                at <code>{maskedTool}</code>
              </li>
            ))}
          </ul>
        </>
      )}
    </div>
  );
}

export function sessionCount(count: number): string {
  return `${count.toLocaleString()} ${count === 1 ? "session" : "sessions"}`;
}
