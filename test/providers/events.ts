import type { Call } from "./provider.js";

/** Every step reports this usage, so tests can assert on totals. */
export const usage = { input: 10, output: 5 };

/** Splits text into deltas small enough to cut words and JSON tokens. */
export function chunks(text = ""): string[] {
  return text.match(/.{1,4}/gsu) ?? [];
}

export function inputText({ input }: Call): string {
  return typeof input === "string" ? input : JSON.stringify(input);
}

export function idOf({ id }: Call, fresh?: string): string | undefined {
  return id === null ? undefined : (id ?? fresh);
}

export function dataEvent(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export function namedEvent(type: string, data: object = {}): string {
  return `event: ${type}\n${dataEvent({ type, ...data })}`;
}
