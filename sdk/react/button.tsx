import {
  type ComponentPropsWithoutRef,
  type ReactElement,
  type ReactNode,
  type Ref,
  useImperativeHandle,
  useRef,
} from "react";
import { Icon, type IconName } from "./icon.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { adoptBubbleCss } from "./trouble.js";

export interface ButtonProps extends ComponentPropsWithoutRef<"button"> {
  /** What it says, if it has no children. */
  label?: string;
  /** One of the chat's icons, or an element such as an `<svg>`. Shown in place of the label, which is then only spoken. */
  icon?: IconName | ReactElement;
  /** Fills it with the accent. */
  primary?: boolean;
  /** React 18 gives a function component no `ref`. */
  element?: Ref<HTMLButtonElement>;
}

/** The chat's button, in its theme. It can stand anywhere in the page. */
export function Button({
  label,
  icon,
  primary,
  element,
  className,
  children = label,
  ...rest
}: ButtonProps): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useImperativeHandle(element, () => button.current as HTMLButtonElement, []);
  useBrowserLayoutEffect(() => adoptBubbleCss(button.current), []);
  const spoken = icon && { "aria-label": label, title: label };
  return (
    <button
      ref={button}
      type="button"
      className={[icon ? "sc-round" : "sc-button", className].join(" ").trim()}
      data-primary={primary || undefined}
      {...spoken}
      {...rest}
    >
      {typeof icon === "string" ? <Icon name={icon} /> : (icon ?? children)}
    </button>
  );
}
