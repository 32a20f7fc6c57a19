import { type BackendToolContext, ToolFault } from "../../agents/agent.js";

/**
 * An open form holds its connection, so forms may have only three quarters of them. The oldest, which is the likeliest
 * to have been left, gives way to a new one: its call's signal aborts.
 */
export function createFormLimit(maxConnections: number): (context: BackendToolContext) => BackendToolContext {
  const most = Math.ceil(maxConnections * 0.75);
  /** The calls with a form open, oldest first. */
  const asking = new Set<AbortController>();
  return (context) => {
    const call = new AbortController();
    let forms = 0;
    return {
      ...context,
      signal: AbortSignal.any([context.signal, call.signal]),
      ask(message, schema, options) {
        forms++;
        asking.add(call);
        const [oldest = call] = asking;
        if (asking.size > most && asking.delete(oldest)) {
          oldest.abort(
            new ToolFault("The form was left open for too long, so the call was ended.", { outcomeUnknown: true }),
          );
        }
        return context.ask(message, schema, options).finally(() => --forms === 0 && asking.delete(call));
      },
    };
  };
}
