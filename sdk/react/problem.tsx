import { type ReactNode, useEffect } from "react";
import { type Failure, failureOf, noFailure } from "../client/errors.js";
import type { Cause } from "../client/state.js";
import type { ChatOverlayClient } from "../client/types.js";
import { useStrings } from "./provider.js";
import { errorSentence, fill } from "./strings.js";

interface ProblemProps {
  failure: Failure | undefined;
  /** A sentence to put it in. */
  within?: string;
  /** False inside a live region, which would speak it twice. */
  isAlert?: boolean;
}

/** The sentences for these leave out what a developer needs. The client itself logs a refused key or origin. */
const vague: (Cause["kind"] | undefined)[] = [undefined, "invalid", "outdated", "forbidden", "server-error"];

/** Tells the person what went wrong in the chat's language, and the developer in the browser's console. */
export function Problem({ failure, within = "{}", isAlert = true }: ProblemProps): ReactNode {
  const strings = useStrings();
  useDeveloperNote(vague.includes(failure?.cause?.kind) ? failure?.error : undefined);
  return (
    failure && (
      <div className="sc-error" role={isAlert ? "alert" : undefined}>
        {fill(within, errorSentence(strings, failure.cause))}
      </div>
    )
  );
}

export function useDeveloperNote(text: string | undefined): void {
  useEffect(() => {
    if (text) console.warn(`Sidecall: ${text}`);
  }, [text]);
}

/** For a control that shows its own command's failure. The status line then does not. */
export function takeFailure(overlay: ChatOverlayClient, thrown: unknown): Failure {
  const failure = failureOf(thrown);
  if (overlay.getStore().getState().error === failure.error) overlay.getStore().setState(noFailure);
  return failure;
}
