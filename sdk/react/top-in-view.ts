import { type RefObject, useEffect } from "react";

/** The log follows its end, which would push the top of a form or an editor that has just opened out of sight. */
export function useTopInView(frame: RefObject<Element | null>): void {
  useEffect(() => {
    // By the second frame, the log has taken in the new size.
    let request = requestAnimationFrame(() => {
      request = requestAnimationFrame(showTop);
    });
    function showTop(): void {
      const log = frame.current?.closest(".sc-messages");
      if (!log || !frame.current) return;
      const [box, view] = [frame.current.getBoundingClientRect(), log.getBoundingClientRect()];
      if (box.top < view.top && box.bottom > view.top) log.scrollBy(0, box.top - view.top - 8);
    }
    return () => cancelAnimationFrame(request);
  }, [frame]);
}
