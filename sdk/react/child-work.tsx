import { type ReactNode, useState } from "react";
import type { ToolCallItem } from "../client/state.js";
import { Icon } from "./icon.js";
import { Markdown } from "./markdown.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { ToolCard } from "./tool-card.js";
import { usePart } from "./use-part.js";

/** What the call's subagent does. It folds away once the subagent has answered. */
export function ChildActivity({ item: { activity, status } }: { item: ToolCallItem }): ReactNode {
  const strings = useStrings();
  const Card = usePart("ToolCard", ToolCard);
  const [choice, choose] = useState<boolean>();
  const isOpen = choice ?? status === "executing";
  return (
    <div className="sc-activity sc-folded">
      <button type="button" className="sc-summary" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
        {strings.childActivity}
        <Icon name="chevron" />
      </button>
      {isOpen &&
        activity?.map((each) => {
          if (each.type === "tool") return <Card key={each.id} item={each} buttons={false} />;
          if (each.type !== "reasoning") return null;
          const isStreaming = each.status === "streaming";
          return (
            <div key={each.id} aria-busy={isStreaming}>
              <Markdown text={each.text} streaming={isStreaming} />
            </div>
          );
        })}
    </div>
  );
}

/** Says which subagent has made a call. */
export function ChildName({ title }: { title: string }): ReactNode {
  return <div className="sc-meta sc-child">{fill(useStrings().fromChild, title)}</div>;
}
