// No key that is pressed in the chat reaches the page, whose shortcuts may listen in either phase. So the chat's own
// controls get no key events at all: they are told of each press by an event that the page does not listen for.

const chatKey = "sidecall:key";

/** Whether an input method is using the key. Safari ends the composition first, and then only the code tells. */
function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Whether this is the key that sends what is in a field. On a touch screen, Return is the only way to a new line. */
export function isSendKey({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return key === "Enter" && !shiftKey && (ctrlKey || metaKey || !globalThis.matchMedia?.("(pointer: coarse)").matches);
}

/** Calls `listener` for each key that is pressed inside `element`, unless an inner one has prevented its default. */
export function onChatKey(element: Element, listener: (key: KeyboardEvent, target: Element) => void): () => void {
  const hear = (event: Event): void => {
    const key = (event as CustomEvent<KeyboardEvent>).detail;
    if (!key.defaultPrevented) listener(key, event.target as Element);
  };
  element.addEventListener(chatKey, hear);
  return () => element.removeEventListener(chatKey, hear);
}

/** Takes the keys of the chat's own controls in `root` before the page can hear them. Gives the function that stops. */
export function guardKeys(root: Element): () => void {
  const listening = new AbortController();
  /** Escape closes the panel, and is then let go with the focus in the page. */
  const held = new Set<string>();

  function onKey(event: KeyboardEvent): void {
    const path = event.composedPath() as Element[];
    const inside = path.slice(0, path.indexOf(root) + 1);
    const isOwn = /^sc-[a-z]+( |$)/.test(inside[0]?.className ?? "");
    // A modal would close before a widget's field had heard of it.
    const isOverModal = event.key === "Escape" && inside[0] && path.some((each) => each.className === "sc-mount");
    if (isOwn || isOverModal) keepKey(event);
    else if (!inside[0] && held.has(event.code) && (event.repeat || event.type === "keyup")) {
      event.stopImmediatePropagation();
      event.preventDefault();
    }
    if (inside[0] && event.type === "keydown") held.add(event.code);
    else if (event.type !== "keypress" && !event.repeat) held.delete(event.code);
  }

  for (const type of ["keydown", "keypress", "keyup"] as const) {
    root.ownerDocument.defaultView?.addEventListener(type, onKey, { capture: true, signal: listening.signal });
  }
  return () => listening.abort();
}

/** Stops a key where it is, and tells the chat. The app's own controls hear their keys first, and then call this. */
export function keepKey(event: KeyboardEvent): void {
  event.stopImmediatePropagation();
  if (event.type !== "keydown" || isComposing(event)) return;
  const [target] = event.composedPath() as Element[];
  // A widget's own dialog or popover closes by itself.
  if (event.key === "Escape" && target?.closest(":is(.sc-root, [slot]) :is(dialog, [popover]):not(.sc-layer)")) return;
  target?.dispatchEvent(new CustomEvent(chatKey, { bubbles: true, composed: true, detail: event }));
  // The browser would close a <dialog> that the chat is in.
  if (event.key === "Escape") event.preventDefault();
}

/**
 * For the bubble. The page cannot see that a button in a shadow root has the focus, and would take Space or Enter for
 * itself. Nor must someone who types before the panel has loaded set off its shortcuts, or close the chat with a space.
 */
export function keepPress(event: Pick<KeyboardEvent, "key" | "target" | "stopPropagation" | "preventDefault">): void {
  const isPress = event.key === " " || event.key === "Enter";
  const isLoading = (event.target as Element).matches("[aria-busy=true]");
  if (isPress || isLoading) event.stopPropagation();
  if (isPress && isLoading) event.preventDefault();
}
