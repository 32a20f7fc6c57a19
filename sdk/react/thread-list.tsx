import { type ReactNode, useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import type { Thread } from "../client/state.js";
import { createThreadList } from "../client/thread-list.js";
import { Button } from "./button.js";
import { useFocusAfter } from "./focus.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { Problem } from "./problem.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { SearchBox } from "./search-box.js";
import { fill, fillCount, type Strings } from "./strings.js";
import { TextEditor } from "./text-editor.js";

/** The user's conversations, to search, open, rename and delete. `onClose` is called once one is open. */
export function ThreadList({ onClose }: { onClose(): void }): ReactNode {
  // The next user must not see these titles, nor any that are still on their way.
  return <UsersThreads key={useChatState((state) => state.userKey)} onClose={onClose} />;
}

function UsersThreads({ onClose }: { onClose(): void }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const list = useMemo(() => createThreadList(overlay), [overlay]);
  const { subscribe, getState } = list.store;
  const { query, threads, nextPageToken, failure } = useSyncExternalStore(subscribe, getState, getState);
  const [wanted, setWanted] = useState("");
  const frame = useRef<HTMLElement>(null);
  useBrowserLayoutEffect(() => prepareRoot(frame.current), []);

  const conversationKey = useChatState((state) => state.conversationKey);
  const version = useChatState((state) => state.threadsVersion);
  useEffect(() => overlay.watchThreads(), [overlay]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the conversation that was left may be new to the list
  useEffect(() => unawaited(list.refresh(wanted)), [list, wanted, conversationKey, version]);

  function remove({ sessionId }: Thread): void {
    frame.current?.focus();
    unawaited(list.remove(sessionId));
  }

  return (
    <nav
      ref={frame}
      className="sc-root sc-threads"
      lang={strings.locale}
      dir={strings.dir}
      aria-label={strings.threads}
      aria-busy={!threads}
      tabIndex={-1}
    >
      <h3 className="sc-heading">{strings.threads}</h3>
      {(wanted || query || threads?.[0]) && <SearchBox onSearch={setWanted} />}
      <Problem failure={failure} />
      {/* One flat list, so that a row which moves to another day keeps its editor. */}
      {threads?.flatMap((thread, index) => [
        dayOf(thread) !== dayOf(threads[index - 1]) && (
          <h4 key={dayOf(thread)} className="sc-day">
            {dayText(thread, strings)}
          </h4>
        ),
        <ThreadRow
          key={thread.sessionId}
          thread={thread}
          onOpen={() => unawaited(overlay.openThread(thread.sessionId).then(onClose))}
          onRename={(title) => list.rename(thread.sessionId, title)}
          onDelete={() => remove(thread)}
        />,
      ])}
      {!query && threads?.length === 0 && !nextPageToken && <div className="sc-empty">{strings.noThreads}</div>}
      <div className="sc-found" role="status">
        {query &&
          threads &&
          !nextPageToken &&
          (threads[0] ? fillCount(strings, strings.foundThreads, threads.length) : strings.noMatches)}
      </div>
      {!threads && !failure && <div className="sc-working" role="img" aria-label={strings.working} />}
      {!threads && failure && <Button label={strings.retry} onClick={() => unawaited(list.refresh(wanted))} />}
      {nextPageToken && <Button label={strings.moreThreads} onClick={() => unawaited(list.loadMore())} />}
    </nav>
  );
}

interface ThreadRowProps {
  thread: Thread;
  onOpen(): void;
  onRename(title: string): Promise<void>;
  onDelete(): void;
}

function ThreadRow({ thread, onOpen, onRename, onDelete }: ThreadRowProps): ReactNode {
  const strings = useStrings();
  const isCurrent = useChatState((state) => state.sessionId === thread.sessionId);
  const isUnread = useChatState((state) => state.unread.includes(thread.sessionId));
  const [mode, setMode] = useState<"renaming" | "deleting">();
  const renameButton = useFocusAfter(mode === "renaming");
  const deleteButton = useFocusAfter(mode === "deleting");
  const title = thread.title || strings.untitled;
  const back = (): void => setMode(undefined);

  if (mode === "renaming") {
    const label = fill(strings.rename, title);
    return <TextEditor label={label} initial={thread.title} action={strings.save} onSave={onRename} onClose={back} />;
  }
  if (mode === "deleting") {
    return (
      <div className="sc-editor">
        <span role="alert">{fill(strings.confirmDelete, title)}</span>
        <div className="sc-buttons">
          <Button label={strings.cancel} autoFocus onClick={back} />
          <Button label={strings.deleteNow} data-danger onClick={onDelete} />
        </div>
      </div>
    );
  }
  const status = thread.run === "waiting" ? strings.threadWaits : thread.run === "running" && strings.working;
  return (
    <div className="sc-thread" data-current={isCurrent || undefined} data-unread={isUnread || undefined}>
      <button type="button" className="sc-open sc-lines" aria-current={isCurrent} onClick={onOpen}>
        <span className="sc-line" dir="auto">
          {title}
        </span>
        <span className="sc-meta">
          <bdi>{new Date(thread.updateTime).toLocaleTimeString(strings.locale, { timeStyle: "short" })}</bdi>
          {isUnread && ` · ${strings.unreadThread}`}
          {status && ` · ${status}`}
        </span>
      </button>
      <div className="sc-actions">
        <Button
          element={renameButton}
          icon="edit"
          label={fill(strings.rename, title)}
          onClick={() => setMode("renaming")}
        />
        <Button
          element={deleteButton}
          icon="bin"
          label={fill(strings.deleteThread, title)}
          onClick={() => setMode("deleting")}
        />
      </div>
    </div>
  );
}

function dayOf(thread: Thread | undefined): string | undefined {
  return thread && new Date(thread.updateTime).toDateString();
}

function dayText(thread: Thread, strings: Strings): string {
  const date = new Date();
  if (dayOf(thread) === date.toDateString()) return strings.today;
  // Not 24 hours back, since a day on which the clocks change has more or fewer.
  date.setDate(date.getDate() - 1);
  if (dayOf(thread) === date.toDateString()) return strings.yesterday;
  return new Date(thread.updateTime).toLocaleDateString(strings.locale, { dateStyle: "long" });
}
