// The desk's own API, for its pages. It knows nothing of the assistant.
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { userIdOf } from "../demo/authenticate.js";
import { type Desks, ticketIn } from "./desks.js";
import { type Desk, digests } from "./tickets.js";

const changeSchema = z.object({
  reply: z.object({ ticketId: z.number(), text: z.string().trim().min(1).max(10_000) }).optional(),
  settings: z
    .object({ teamName: z.string().trim().min(1).max(60), digest: z.enum(digests), away: z.boolean() })
    .optional(),
});

export type DeskChange = z.input<typeof changeSchema>;

/** GET gives the user's desk, and PATCH changes it. */
export async function serveDesk(desks: Desks, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const userId = userIdOf(request.headers.authorization);
  try {
    if (request.method === "PATCH") {
      const change = changeSchema.parse(await json(request));
      desks.change(userId, (desk) => apply(change, desk));
    }
    const body = JSON.stringify(desks.read(userId));
    response.writeHead(200, { "content-type": "application/json", "cache-control": "no-store" }).end(body);
  } catch (error) {
    const message = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    response.writeHead(400, { "content-type": "text/plain; charset=utf-8" }).end(message);
  }
}

function apply({ reply, settings }: DeskChange, desk: Desk): void {
  if (reply) ticketIn(desk, reply.ticketId).replies.push(reply.text);
  if (settings) desk.settings = settings;
}
