import type { Change } from "../engine/change.js";
import type { SessionState } from "../engine/state.js";
import type { CallOptions, FinishPart, LanguageModel } from "../models/language-model.js";

/** What `openTelemetry()` from "sidecall/otel" gives. Each server calls it once. */
export type Telemetry = () => Observer;

/** Is told of a server's work. Nothing here runs for each delta. */
export interface Observer {
  /** Comes before any work that the change grants begins. */
  committed(change: Change): void;
  /** Wraps one request to the model. `send` calls its argument when the first output arrives. */
  modelRequest(request: ModelRequest, send: (onFirstOutput: () => void) => Promise<FinishPart>): Promise<FinishPart>;
  /** Wraps the code of a backend tool. */
  backendCall<Result>(sessionId: string, callId: string, run: () => Result): Result;
  /** A reader has begun (1) or ceased (-1) to follow a session. */
  streamsChanged(by: 1 | -1): void;
  close(): void;
}

export interface ModelRequest {
  state: SessionState;
  model: LanguageModel;
  options: Omit<CallOptions, "abortSignal">;
  /** For a helper call: what it is for. */
  purpose?: string;
  /** Aborts when the step is given up through no fault of the model's. */
  signal: AbortSignal;
}
