import type { ReactNode } from "react";
import { Button } from "./button.js";
import { focusField } from "./focus.js";
import { Icon } from "./icon.js";
import type { HeaderProps } from "./parts.js";
import { useChatOverlay, useStrings } from "./provider.js";

export function Header({ title, closable, children }: HeaderProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  return (
    <div className="sc-header">
      <h2 className="sc-title">{title ?? strings.title}</h2>
      {children}
      <NewConversation isIcon />
      {closable && <Button icon="close" label={strings.close} onClick={overlay.close} />}
    </div>
  );
}

export function NewConversation({ isIcon }: { isIcon?: boolean }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  return (
    <Button
      className="sc-new"
      icon={isIcon ? "compose" : undefined}
      label={strings.reset}
      onClick={(event) => {
        overlay.newConversation();
        focusField(event.currentTarget.closest(".sc-panel"));
      }}
    >
      <Icon name="compose" />
      {strings.reset}
    </Button>
  );
}
