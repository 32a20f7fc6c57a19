import { type ReactNode, useContext, useRef, useState } from "react";
import type { MessageItem } from "../client/state.js";
import { AttachmentList } from "./attachment-list.js";
import { Button } from "./button.js";
import { CopyButton } from "./copy-button.js";
import { handFocusOn, useFocusAfter } from "./focus.js";
import { MentionText } from "./mentions.js";
import type { ItemProps } from "./parts.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { EditWarning } from "./removal-words.js";
import { TextEditor } from "./text-editor.js";
import { HandedOffContext, ReadOnlyContext } from "./use-part.js";

/** What the user said and sent, with Copy and Edit, or with Remove while it is queued. */
export function UserMessage({ item }: ItemProps<MessageItem>): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const readOnly = useContext(ReadOnlyContext);
  const isHandedOff = useContext(HandedOffContext);
  const [isEditing, setEditing] = useState(false);
  const editButton = useFocusAfter(isEditing);
  const row = useRef<HTMLDivElement>(null);
  const { id, status, text, attachments } = item;
  // A message in the outbox has no id yet.
  const canChange = id > 0 && !readOnly;

  function save(edited: string): Promise<void> {
    handFocusOn(row.current);
    return overlay.edit(id, edited);
  }

  function remove(): void {
    handFocusOn(row.current);
    unawaited(overlay.removeQueued(id));
  }

  return (
    <>
      {attachments && <AttachmentList attachments={attachments} disabled={!canChange} />}
      <div ref={row} className="sc-mine">
        {isEditing ? (
          <TextEditor
            label={strings.edit}
            initial={text}
            action={strings.send}
            allowsBlank={Boolean(attachments)}
            onSave={save}
            onClose={() => setEditing(false)}
          >
            <EditWarning itemId={id} />
          </TextEditor>
        ) : (
          <>
            {text && (
              <div className="sc-said" dir="auto">
                <MentionText text={text} mentions={item.mentions} />
              </div>
            )}
            <div className="sc-actions" aria-live="off">
              {text && <CopyButton text={text} />}
              {canChange && !isHandedOff && status === "complete" && (
                <Button element={editButton} icon="edit" label={strings.edit} onClick={() => setEditing(true)} />
              )}
              {canChange && status === "queued" && <Button icon="close" label={strings.unqueue} onClick={remove} />}
            </div>
          </>
        )}
      </div>
    </>
  );
}
