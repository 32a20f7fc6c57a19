import type { ComponentPropsWithoutRef, ReactNode } from "react";
import { prepareRoot } from "./root.js";

export interface CardProps extends ComponentPropsWithoutRef<"div"> {
  /** Shown in a row at its foot. */
  buttons?: ReactNode;
}

/** The frame that an approval has, for an app's own cards and widgets. */
export function Card({ buttons, className = "", children, ...rest }: CardProps): ReactNode {
  return (
    <div ref={prepareRoot} className={`sc-root sc-card ${className}`.trim()} {...rest}>
      {children}
      {buttons && <div className="sc-buttons">{buttons}</div>}
    </div>
  );
}
