import type { ComponentType, ReactNode } from "react";
import { Boundary } from "./boundary.js";
import type { OwnToolCardProps } from "./define-tool-card.js";
import { useChatOverlay } from "./provider.js";

/** The tool's own card, if it has one. The usual one shows while the input is unchecked, and if that throws. */
export function OwnToolCard(props: Omit<OwnToolCardProps, "input" | "result" | "status">): ReactNode {
  const { item, card, editor, approve, deny } = props;
  const buttons = props.buttons && <div className="sc-buttons">{props.buttons}</div>;
  const { name, input, result, status, invalid } = item;
  const own = useChatOverlay().toolCards.find((each) => each.name === name);
  if (!own || invalid || item.form || status === "preparing") return card;
  const Own = own.component as ComponentType<OwnToolCardProps>;
  return (
    <Boundary inputs={[item]} fallback={card}>
      <Own {...{ item, input, result, status, card, buttons, editor, approve, deny }} />
    </Boundary>
  );
}
