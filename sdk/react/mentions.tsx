import type { ReactNode } from "react";
import { splitAtMentions } from "../client/mentions.js";
import { withoutMention } from "../client/menus.js";
import type { MessageItem } from "../client/state.js";
import { Button } from "./button.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { fill } from "./strings.js";

/** A user's text, in which the mentions stand out. */
export function MentionText({ text, mentions }: Pick<MessageItem, "text" | "mentions">): ReactNode {
  return splitAtMentions(text, mentions).map((piece) =>
    piece.mention ? (
      <bdi key={piece.start} className="sc-mention" data-type={piece.mention.type}>
        {piece.text}
      </bdi>
    ) : (
      piece.text
    ),
  );
}

/** The mentions that will go with the draft. In the field, a name that was chosen looks like one that was only typed. */
export function DraftMentions({ onRemoved }: { onRemoved(): void }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const mentions = useChatState((state) => state.mentions);
  if (mentions.length === 0) return null;
  return (
    <div className="sc-chosen">
      {mentions.map((mention) => (
        <span key={mention.text} className="sc-mention" data-type={mention.type}>
          <bdi className="sc-line">{mention.text}</bdi>
          <Button
            icon="close"
            label={fill(strings.removeFile, mention.text)}
            onClick={() => {
              overlay.setDraft(withoutMention(overlay.getStore().getState(), mention));
              onRemoved();
            }}
          />
        </span>
      ))}
    </div>
  );
}
