import type { AGUIEvent } from "@ag-ui/core";
import { EventEncoder } from "@ag-ui/encoder";
import type { State } from "../../../sdk/contract/state.js";
import type { Adapter, Endpoint } from "../../http/endpoint.js";
import { takeRequest } from "./commands.js";
import { manifestOf, readInput } from "./input.js";
import { reply } from "./reply.js";
import { createStateSync } from "./shared-state.js";

export { remoteAgent } from "./remote/agent.js";
export type { RemoteAgentOptions } from "./remote/options.js";

export interface AgUiOptions {
  /** The widgets that the model may show, since a request cannot list them. A backend tool's are always sent. */
  widgets?: readonly { name: string }[];
  /** Reads a closed connection as Stop. AG-UI cannot tell that from a cut, so by default the run goes on. */
  stopOnDisconnect?: boolean;
}

/**
 * Serves each agent to AG-UI front ends, at `/ag-ui/<agent>`.
 *
 * @example
 * const options = { agents, authenticate, adapters: [agUi({ widgets: [carousel] })] };
 */
export function agUi({ widgets = [], stopOnDisconnect = false }: AgUiOptions = {}): Adapter {
  const widgetNames = widgets.map(({ name }) => name);
  const endpointFor =
    (agent: string, contracts: readonly State[]): Endpoint =>
    async ({ body, client, signal }) => {
      const input = readInput(body);
      const states = createStateSync({ client, agent, contracts }, input);
      await states.takeInput();
      const taken = await takeRequest(client, agent, input, manifestOf(input, widgetNames));
      const batches = reply({ client, input, states, signal, stopOnDisconnect }, taken);
      return { header: new Headers({ "Content-Type": "text/event-stream" }), body: encode(batches) };
    };
  return ({ agents, statesOf }) =>
    Object.fromEntries(
      agents.map((agent) => [`/ag-ui/${encodeURIComponent(agent)}`, endpointFor(agent, statesOf(agent))]),
    );
}

/** One write for each batch. An empty one becomes a comment, so that proxies keep the stream open. */
async function* encode(batches: AsyncIterable<AGUIEvent[]>): AsyncGenerator<Uint8Array> {
  const encoder = new EventEncoder();
  for await (const events of batches) {
    yield Buffer.from(events.map((event) => encoder.encodeSSE(event)).join("") || ":\n\n");
  }
}
