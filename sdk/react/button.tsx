import type { ComponentPropsWithoutRef, ReactNode, Ref } from "react";
import { Icon, type IconName } from "./icon.js";

interface ButtonProps extends ComponentPropsWithoutRef<"button"> {
  label: string;
  /** Shown in place of the label, which is then only spoken. */
  icon?: IconName;
  primary?: boolean;
  /** React 18 gives a function component no `ref`. */
  element?: Ref<HTMLButtonElement>;
}

export function Button({ label, icon, primary, element, ...rest }: ButtonProps): ReactNode {
  const spoken = icon && { "aria-label": label, title: label };
  return (
    <button
      ref={element}
      type="button"
      className={icon ? "sc-round" : "sc-button"}
      data-primary={primary}
      {...spoken}
      {...rest}
    >
      {icon ? <Icon name={icon} /> : label}
    </button>
  );
}
