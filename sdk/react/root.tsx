import { type HTMLAttributes, type KeyboardEvent, type ReactNode, type RefObject, useRef } from "react";
import { guardKeys, keepKey, onChatKey } from "../dom/keys.js";
import { adoptCss } from "../dom/styles.js";
import { allowTranslation } from "../dom/translation.js";
import { bubbleCss } from "./bubble-css.js";
import { css } from "./css.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useStrings } from "./provider.js";

/** A ref for the outer element of a part that an app can use alone. */
export function prepareRoot(element: Element | null): void {
  adoptCss(element, bubbleCss);
  adoptCss(element, css);
  allowTranslation(element);
}

interface KeyedRootProps extends HTMLAttributes<HTMLDivElement> {
  /** React 18 gives a function component no `ref`. */
  element?: RefObject<HTMLDivElement | null>;
}

/** The outer element of a part in which a person types. No key gets out of it. */
export function KeyedRoot({ element, className, ...rest }: KeyedRootProps): ReactNode {
  const { locale, dir } = useStrings();
  const own = useRef<HTMLDivElement>(null);
  const root = element ?? own;
  useBrowserLayoutEffect(() => {
    prepareRoot(root.current);
    if (root.current) return guardKeys(root.current);
  }, [root]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the controls inside it
    <div
      ref={root}
      className={`sc-root ${className}`}
      lang={locale}
      dir={dir}
      onKeyDown={keep}
      onKeyPress={keep}
      onKeyUp={keep}
      {...rest}
    />
  );
}

function keep(event: KeyboardEvent): void {
  event.stopPropagation();
  keepKey(event.nativeEvent);
}

/** What `onKeyDown` would be, inside a `KeyedRoot`. Preventing a key's default keeps it from the outer parts. */
export function useKeys(element: RefObject<Element | null>, listener: Parameters<typeof onChatKey>[1]): void {
  useBrowserLayoutEffect(() => (element.current ? onChatKey(element.current, listener) : undefined));
}
