import { useEffect, useState } from "react";
import type { LogRecord } from "sidecall/protocol";
import { inspect, isPassing, messageOf } from "./api.js";

export interface Log {
  /** Undefined until all that was stored has arrived. */
  records?: readonly LogRecord[];
  isLive?: boolean;
  /** Why it cannot be followed now. */
  error?: string;
}

const retryMs = 1_000;

/** A session's whole log, kept current. */
export function useLog(sessionId: string): Log {
  const [log, setLog] = useState<Log>({});
  useEffect(() => {
    const left = new AbortController();
    void follow(sessionId, left.signal, (changed) => setLog((before) => ({ ...before, ...changed })));
    return () => left.abort();
  }, [sessionId]);
  return log;
}

async function follow(sessionId: string, signal: AbortSignal, show: (changed: Log) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      const all: LogRecord[] = [];
      for await (const { records, caughtUp } of inspect.watchSession({ sessionId }, { signal })) {
        all.push(...records);
        if (caughtUp && records.length > 0) show({ records: [...all], isLive: true, error: undefined });
      }
    } catch (error) {
      if (signal.aborted) return;
      show({ isLive: false, error: messageOf(error) });
      // What has been deleted must not stay on the screen.
      if (!isPassing(error)) return show({ records: undefined });
    }
    await new Promise((resolve) => setTimeout(resolve, retryMs));
  }
}
