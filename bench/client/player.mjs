import { setImmediate as nextMacrotask } from "node:timers/promises";

/** A response that gives one frame a macrotask. Calls `onFirstDelta` once the client has had the opening. */
export function play({ contentType, opening, deltas, closing }, onFirstDelta) {
  const frames = [...deltas, ...closing];
  let next = 0;
  let cancelled = false;

  function sendNext(controller) {
    if (cancelled) return;
    if (next === frames.length) return controller.close();
    controller.enqueue(frames[next++]);
    setImmediate(sendNext, controller);
  }

  async function begin(controller) {
    for (const frame of opening) {
      controller.enqueue(frame);
      await nextMacrotask();
    }
    // The pause lets a throttled client show the history, which is not part of a delta's cost.
    setTimeout(() => {
      onFirstDelta();
      sendNext(controller);
    }, 60);
  }

  const body = new ReadableStream({
    start: (controller) => void begin(controller),
    cancel() {
      cancelled = true;
    },
  });
  return new Response(body, { headers: { "content-type": contentType } });
}
