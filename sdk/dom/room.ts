/**
 * Pads the page on the side where `panel` stands, so that it covers nothing in the page's flow. What is fixed can move
 * by `--sc-room`. Gives the function that puts the page back.
 */
export function makeRoomFor(panel: HTMLElement): () => void {
  const page = panel.ownerDocument.documentElement;
  let undo: (() => void)[] = [];

  function set(name: string, value: string): void {
    const before = [page.style.getPropertyValue(name), page.style.getPropertyPriority(name)] as const;
    undo.push(() => page.style.setProperty(name, ...before));
    page.style.setProperty(name, value);
  }

  function release(): void {
    for (const each of undo) each();
    undo = [];
  }

  function pad(): void {
    release();
    const { left, width } = panel.getBoundingClientRect();
    // The page's media queries still see the whole window, so it would not cope with less than half.
    if (width === 0 || width > page.clientWidth / 2) return;
    const isAtEnd = left > width / 2 === (getComputedStyle(page).direction === "ltr");
    set("--sc-room", `${width}px`);
    set("box-sizing", "border-box");
    set(`padding-inline-${isAtEnd ? "end" : "start"}`, "var(--sc-room)");
  }

  // An app's tests may run in a simulated DOM, which has no layout to observe.
  const sizes = typeof ResizeObserver === "undefined" ? undefined : new ResizeObserver(pad);
  pad();
  sizes?.observe(panel);
  addEventListener("resize", pad);
  return () => {
    sizes?.disconnect();
    removeEventListener("resize", pad);
    release();
  };
}
