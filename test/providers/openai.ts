import type { Failure } from "./provider.js";

export type Content = string | { text?: string }[] | null;

export function textsOf(content: Content): string[] {
  return typeof content === "string" ? [content] : (content ?? []).flatMap(({ text }) => text ?? []);
}

/** What OpenAI's two formats share. */
export const openaiConventions = {
  auth: { header: "authorization", prefix: "Bearer ", refusalStatus: 401 },
  toolNamePattern: /^[\w-]{1,64}$/,
  errorBody: ({ status, message }: Failure) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
  }),
};
