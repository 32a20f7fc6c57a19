import type { ComponentProps, ReactNode } from "react";
import { Icon, type IconName } from "./icon.js";

interface ButtonProps extends ComponentProps<"button"> {
  label: string;
  /** Shown in place of the label, which is then only spoken. */
  icon?: IconName;
  primary?: boolean;
}

export function Button({ label, icon, primary, ...rest }: ButtonProps): ReactNode {
  const spoken = icon && { "aria-label": label, title: label };
  return (
    <button type="button" className={icon ? "sc-round" : "sc-button"} data-primary={primary} {...spoken} {...rest}>
      {icon ? <Icon name={icon} /> : label}
    </button>
  );
}
