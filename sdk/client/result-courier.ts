import type { Api } from "./api.js";
import * as codes from "./codes.js";
import { codeOf, isFinal, messageOf } from "./errors.js";
import { type OutcomeFields, outcomeFields, type ToolOutcome } from "./outcome.js";
import { afterRender } from "./platform.js";
import type { Slot } from "./storage.js";
import type { PageManifest } from "./tool-registry.js";

interface Claim {
  sessionId: string;
  callId: string;
  claimId: string;
}

export type SavedResult = Claim & OutcomeFields;

export interface ResultCourierOptions {
  api: Api;
  saved: Slot<SavedResult[]>;
  /** What a command for this session says about the page. */
  page(sessionId: string): { clientId?: string; manifest?: PageManifest };
  /** The server has refused the user's credentials. The result is kept for `resume`. */
  onRefused(error: unknown): void;
}

export interface ResultCourier {
  /** Saves the outcome at once, and gives the function that delivers it. */
  accept(claim: Claim, outcome: ToolOutcome): () => Promise<void>;
  /** Delivers what an earlier page saved, and what was refused for want of credentials. */
  resume(): void;
}

/** Gets a finished handler's result to the server, however long that takes, across reloads too. */
export function createResultCourier({ api, saved, page, onRefused }: ResultCourierOptions): ResultCourier {
  const underway = new Set<string>();
  // Storage may be missing or blocked.
  const parked = new Map<string, SavedResult>();

  function save(claimId: string, result?: SavedResult): void {
    const results = (saved.get() ?? []).filter((each) => each.claimId !== claimId).concat(result ?? []);
    saved.set(results.length > 0 ? results : undefined);
  }

  async function deliver(result: SavedResult): Promise<void> {
    const { claimId, sessionId } = result;
    underway.add(claimId);
    parked.delete(claimId);
    await afterRender();
    const submit = (fields: object): Promise<unknown> =>
      api.persistently((stub, call) => stub.submitToolResult({ ...result, requestId: claimId, ...fields }, call));
    const ifInvalid = (fields: (error: unknown) => object) => (error: unknown) => {
      if (codeOf(error) !== codes.InvalidArgument) throw error;
      return submit(fields(error));
    };
    try {
      // What is invalid may be the manifest. Only if not is it the result.
      await submit(page(sessionId))
        .catch(ifInvalid(() => ({})))
        .catch(ifInvalid(unusable));
    } catch (error) {
      // A final refusal means that the call is over, and the timeline says how.
      if (!isFinal(error)) {
        parked.set(claimId, result);
        return onRefused(error);
      }
    } finally {
      underway.delete(claimId);
    }
    save(claimId);
  }

  return {
    accept(claim, outcome) {
      let result: SavedResult;
      try {
        result = { ...claim, ...outcomeFields(outcome) };
      } catch (error) {
        result = { ...claim, ...unusable(error) };
      }
      save(claim.claimId, result);
      underway.add(claim.claimId);
      return () => deliver(result);
    },
    resume() {
      for (const result of [...parked.values(), ...(saved.get() ?? [])])
        if (!underway.has(result.claimId)) void deliver(result);
    },
  };
}

// The model must not take this for a tool that did nothing.
function unusable(error: unknown): OutcomeFields {
  return outcomeFields({ error: `The tool ran, but its result could not be used: ${messageOf(error)}` });
}
