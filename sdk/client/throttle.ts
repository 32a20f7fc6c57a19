const frameMs = 16;

/**
 * Runs `work` after each call, but no more than once a frame. A timer serves where
 * `requestAnimationFrame` would not: in a hidden tab, in a worker and in Node.
 */
export function oncePerFrame(work: () => void): () => void {
  let lastRun = -Infinity;
  let scheduled = false;
  return () => {
    if (scheduled) return;
    scheduled = true;
    setTimeout(
      () => {
        scheduled = false;
        lastRun = performance.now();
        work();
      },
      Math.max(0, lastRun + frameMs - performance.now()),
    );
  };
}
