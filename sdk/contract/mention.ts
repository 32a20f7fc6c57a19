import type { JsonObject } from "./schema.js";

/** What the user chose from a menu in the composer. It comes from the page, so the user can put anything here. */
export interface Mention {
  /** The app's word for what this is, such as "customer" or "command". */
  type: string;
  /** Which one it is. */
  id: string;
  /** How it stands in the message, such as "@Ann Lee" or "/refund". */
  text: string;
  /** Whatever else the agent should know of it. */
  data?: JsonObject;
}

type WireMention = Omit<Mention, "data"> & { dataJson?: string };

export function mentionToWire({ type, id, text, data }: Mention): WireMention {
  return { type, id, text, dataJson: JSON.stringify(data) };
}

export function mentionsFromWire(
  mentions: readonly WireMention[],
  parse: (json: string) => unknown = JSON.parse,
): Mention[] {
  return mentions.map(({ type, id, text, dataJson }) => ({
    ...{ type, id, text },
    ...(dataJson && { data: parse(dataJson) as JsonObject }),
  }));
}
