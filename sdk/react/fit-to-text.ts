import type { RefObject } from "react";
import { useBrowserLayoutEffect } from "./layout-effect.js";

/** Makes a textarea as tall as its text. */
export function useFitToText(field: RefObject<HTMLElement | null>, text: string): void {
  useBrowserLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [field, text]);
}
