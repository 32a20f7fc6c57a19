import { type ReactNode, useState } from "react";
import { Icon } from "./icon.js";

/** Renders its content only while open, so that a closed one costs nothing as it streams. */
export function Disclosure({
  summary,
  children,
}: {
  summary: ReactNode;
  children: ReactNode | (() => ReactNode);
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="sc-details" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="sc-summary">
        {summary}
        <Icon name="chevron" />
      </summary>
      {isOpen && (typeof children === "function" ? children() : children)}
    </details>
  );
}
