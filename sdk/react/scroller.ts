import { layerMoved } from "../dom/layer.js";

export interface Scroller {
  /** Goes to the end, and follows it again. */
  follow(): void;
  /** Notes where the first item is. The function that it gives scrolls that item back there. */
  holdPlace(): () => void;
  stop(): void;
}

/** Keeps the end of `content` in view however it grows, except while the reader has scrolled up. */
export function createScroller(viewport: HTMLElement, content: HTMLElement): Scroller {
  let following = true;
  let lastTop = 0;
  let lastWidth = 0;

  // The direction tells the reader's scrolling from growth, which also leaves a gap below but moves nothing.
  function readPosition(): void {
    const { scrollTop, scrollHeight, clientHeight, clientWidth } = viewport;
    if (clientHeight === 0) return;
    const gap = scrollHeight - clientHeight - scrollTop;
    if (gap <= 1 || (scrollTop > lastTop && gap < 24)) following = true;
    // Text that wraps anew, as when a phone is turned, can move the view too.
    else if (scrollTop < lastTop && clientWidth === lastWidth) following = false;
    lastWidth = clientWidth;
    lastTop = scrollTop;
    // The browser's own anchoring helps a reader, but while following would pass for one.
    viewport.style.overflowAnchor = following ? "none" : "";
  }

  function follow(): void {
    following = true;
    viewport.scrollTop = viewport.scrollHeight;
    lastTop = viewport.scrollTop;
  }

  function onResize(): void {
    readPosition();
    if (following) follow();
  }

  function onMoved(): void {
    if (following) follow();
    else viewport.scrollTop = lastTop;
  }

  // An app's tests may run in a simulated DOM, which has no layout to observe.
  const observer = typeof ResizeObserver === "undefined" ? undefined : new ResizeObserver(onResize);
  observer?.observe(viewport);
  observer?.observe(content);
  viewport.addEventListener("scroll", readPosition);
  window.addEventListener(layerMoved, onMoved);

  return {
    follow,
    holdPlace() {
      const first = content.querySelector(".sc-item");
      const topOfFirst = (): number => first?.getBoundingClientRect().top ?? 0;
      const top = topOfFirst();
      return () => viewport.scrollBy(0, topOfFirst() - top);
    },
    stop() {
      observer?.disconnect();
      viewport.removeEventListener("scroll", readPosition);
      window.removeEventListener(layerMoved, onMoved);
    },
  };
}
