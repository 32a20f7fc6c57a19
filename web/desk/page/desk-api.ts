import { useRouteLoaderData } from "react-router";
import { visitorToken } from "../../demo/stored.js";
import type { DeskChange } from "../api.js";
import type { Desk } from "../tickets.js";

export const headers = { authorization: `Bearer ${visitorToken()}` };

async function request(init?: RequestInit): Promise<Desk> {
  const response = await fetch("/api/desk", { ...init, headers });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let lastLoaded: Desk | undefined;

/** While the server is away, the page keeps what it has. */
export async function loadDesk(): Promise<Desk> {
  try {
    lastLoaded = await request();
  } catch (error) {
    if (!lastLoaded) throw error;
  }
  return lastLoaded;
}

/** For a route's action. */
export function changeDesk(change: DeskChange): Promise<{ error?: string }> {
  return request({ method: "PATCH", body: JSON.stringify(change) }).then(
    () => ({}),
    (error) => ({ error: error instanceof TypeError ? "The server cannot be reached." : error.message }),
  );
}

export function useDesk(): Desk {
  return useRouteLoaderData("desk") as Desk;
}
