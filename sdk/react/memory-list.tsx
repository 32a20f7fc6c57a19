import { type ReactNode, useEffect, useState } from "react";
import { type Failure, failureOf } from "../client/errors.js";
import type { Memory } from "../client/shared-state-handle.js";
import { Button } from "./button.js";
import { Fields } from "./fields.js";
import { handFocusOn, useFocusAfter } from "./focus.js";
import { Problem } from "./problem.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { fill } from "./strings.js";

/** What the assistant remembers about the user, each with a button that clears it. Draws nothing if there is none. */
export function MemoryList(): ReactNode {
  return <UsersMemories key={useChatState((state) => state.userKey)} />;
}

function UsersMemories(): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const [memories, setMemories] = useState<Memory[]>([]);
  const [failure, setFailure] = useState<Failure>();
  // The list may stay mounted, as on a page of settings, while the chat goes on.
  const changes = useChatState(
    ({ items, run }) => `${run} ${items.filter((item) => item.type === "tool" && item.stateCall?.undone).length}`,
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run or an Undo is a reason to read them again
  useEffect(() => {
    let isLatest = true;
    // An app that has no memories must not show a fault of this list's.
    overlay.listMemories().then(
      (found) => isLatest && setMemories(found),
      () => {},
    );
    return () => {
      isLatest = false;
    };
  }, [overlay, changes]);

  function clear(name: string): void {
    setFailure(undefined);
    overlay.clearMemory(name).then(
      () => setMemories((all) => all.filter((memory) => memory.name !== name)),
      (error) => setFailure(failureOf(error)),
    );
  }

  if (memories.length === 0) return null;
  return (
    <section ref={prepareRoot} className="sc-root sc-threads" aria-label={strings.memories}>
      <div className="sc-heading">{strings.memories}</div>
      <Problem failure={failure} />
      {memories.map((memory) => (
        <MemoryRow key={memory.name} memory={memory} onClear={() => clear(memory.name)} />
      ))}
    </section>
  );
}

function MemoryRow({ memory: { title, value }, onClear }: { memory: Memory; onClear(): void }): ReactNode {
  const strings = useStrings();
  const [isAsking, setAsking] = useState(false);
  const button = useFocusAfter(isAsking);
  return (
    <div className="sc-memory">
      {isAsking ? (
        <div className="sc-editor">
          <span role="alert">{fill(strings.confirmForget, title)}</span>
          <div className="sc-buttons">
            <Button label={strings.cancel} autoFocus onClick={() => setAsking(false)} />
            <Button
              label={strings.forget}
              data-danger
              onClick={(event) => {
                handFocusOn(event.currentTarget);
                onClear();
              }}
            />
          </div>
        </div>
      ) : (
        <div className="sc-grant">
          <bdi className="sc-sentence">{title}</bdi>
          <Button
            element={button}
            label={strings.forget}
            aria-label={fill(strings.forgetFor, title)}
            onClick={() => setAsking(true)}
          />
        </div>
      )}
      <div className="sc-inside">
        <Fields value={value} />
      </div>
    </div>
  );
}
