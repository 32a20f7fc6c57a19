import { useEffect, useState } from "react";
import { messageOf } from "./api.js";

export interface Loaded<Value> {
  value?: Value;
  error?: string;
}

/** Loads again whenever `request` says something else. What was loaded for another request is never given. */
export function useLoaded<Request, Value>(
  load: (request: Request, options: { signal: AbortSignal }) => Promise<Value>,
  request: Request,
): Loaded<Value> {
  const key = JSON.stringify(request);
  const [loaded, setLoaded] = useState<Loaded<Value> & { key?: string }>({});
  useEffect(() => {
    const left = new AbortController();
    const show = (outcome: Loaded<Value>): unknown => left.signal.aborted || setLoaded({ key, ...outcome });
    load(JSON.parse(key), { signal: left.signal }).then(
      (value) => show({ value }),
      (error) => show({ error: messageOf(error) }),
    );
    return () => left.abort();
  }, [load, key]);
  return loaded.key === key ? loaded : {};
}
