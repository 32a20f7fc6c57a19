import { ToolError } from "sidecall/server";
import type { Records } from "../demo/records.js";
import { type Desk, sampleDesk, type Ticket } from "./tickets.js";

export type Desks = ReturnType<typeof createDesks>;

/** Each user has a desk of their own, which starts with the sample tickets. */
export function createDesks(records: Records) {
  const byUser = records<Desk>("desks");
  const read = (userId: string): Desk => byUser.get(userId) ?? sampleDesk();
  return {
    read,
    /** Saves what `edit` changes, unless it throws. */
    change<Result>(userId: string, edit: (desk: Desk) => Result): Result {
      const desk = read(userId);
      const result = edit(desk);
      byUser.set(userId, desk);
      return result;
    },
  };
}

export function ticketIn({ tickets }: Desk, id: number): Ticket {
  const ticket = tickets.find((each) => each.id === id);
  if (!ticket) throw new ToolError(`There is no ticket ${id}.`);
  return ticket;
}
