import { type ReactNode, useEffect, useRef, useState } from "react";
import { failureOf } from "../client/errors.js";
import type { Thread, ThreadPage } from "../client/state.js";
import { Button } from "./button.js";
import { useFocusAfter } from "./focus.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { errorSentence, fill, type Strings } from "./strings.js";
import { TextEditor } from "./text-editor.js";

/** The user's conversations, to open, rename and delete. `onClose` is called once one is open. */
export function ThreadList({ onClose }: { onClose(): void }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const [list, setList] = useState<ThreadPage>();
  const [failure, setFailure] = useState<ReturnType<typeof failureOf>>();
  const frame = useRef<HTMLElement>(null);
  useBrowserLayoutEffect(() => prepareRoot(frame.current), []);
  // After a reset the user may be someone else, who must not see these titles, nor any that are still on their way.
  const conversationKey = useChatState((state) => state.conversationKey);
  const isStale = (): boolean => overlay.getStore().getState().conversationKey !== conversationKey;

  async function attempt(work: Promise<unknown>): Promise<void> {
    setFailure(undefined);
    await work.catch((error) => {
      if (!isStale()) setFailure(failureOf(error));
      throw error;
    });
  }

  function change(edit: (threads: Thread[]) => Thread[], more?: Partial<ThreadPage>): void {
    if (isStale()) return;
    setList((before) => ({ nextPageToken: "", ...before, ...more, threads: edit(before?.threads ?? []) }));
  }

  function load(pageToken?: string): void {
    const add = (page: ThreadPage): void =>
      change(
        (threads) => [...new Map([...threads, ...page.threads].map((each) => [each.sessionId, each])).values()],
        page,
      );
    unawaited(attempt(overlay.listThreads(pageToken).then(add)));
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: only another conversation starts the list again
  useEffect(() => {
    setList(undefined);
    load();
  }, [conversationKey]);

  async function rename(thread: Thread, title: string): Promise<void> {
    await attempt(overlay.renameThread(thread.sessionId, title));
    change((threads) => threads.map((each) => (each === thread ? { ...each, title } : each)));
  }

  async function remove(thread: Thread): Promise<void> {
    frame.current?.focus();
    await attempt(overlay.deleteThread(thread.sessionId));
    change((threads) => threads.filter(({ sessionId }) => sessionId !== thread.sessionId));
  }

  return (
    <nav ref={frame} className="sc-root sc-threads" aria-label={strings.threads} aria-busy={!list} tabIndex={-1}>
      <h3 className="sc-heading">{strings.threads}</h3>
      {failure && (
        <div className="sc-error" role="alert">
          {errorSentence(strings, failure.error, failure.cause)}
        </div>
      )}
      {list?.threads.map((thread) => (
        <ThreadRow
          key={thread.sessionId}
          thread={thread}
          onOpen={() => unawaited(overlay.openThread(thread.sessionId).then(onClose))}
          onRename={(title) => rename(thread, title)}
          onDelete={() => unawaited(remove(thread))}
        />
      ))}
      {list?.threads.length === 0 && !list.nextPageToken && <div className="sc-empty">{strings.noThreads}</div>}
      {!list && !failure && <div className="sc-working" role="img" aria-label={strings.working} />}
      {!list && failure && <Button label={strings.retry} onClick={() => load()} />}
      {list?.nextPageToken && <Button label={strings.moreThreads} onClick={() => load(list.nextPageToken)} />}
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
    <div className="sc-thread" data-current={isCurrent || undefined}>
      <button type="button" className="sc-open sc-lines" aria-current={isCurrent} onClick={onOpen}>
        <span className="sc-line" dir="auto">
          {title}
        </span>
        <span className="sc-meta">
          <bdi>{whenText(thread.updateTime, strings)}</bdi>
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

function whenText(time: number, { locale }: Strings): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}
