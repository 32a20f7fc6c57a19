import { keepCaret } from "./caret.js";
import { boxOf, isLayer, trackModals } from "./modals.js";
import { createMount } from "./mount.js";
import { adoptCss, cssAt } from "./styles.js";
import { ancestorsOf, focusedIn, isShown, isWithin } from "./tree.js";
import { fitToScreen, isFramed } from "./viewport.js";

export interface Layer {
  /** Covers the screen and lets clicks through. What is `position: fixed` inside it is placed against its edges. */
  element: HTMLElement;
  /** Says that `element` is in a dialog of the chat's own, such as a widget's lightbox, which must stay above it. */
  stayUnder(element: Element): void;
  remove(): void;
}

/** Fired on the window after a layer has moved, which loses the scroll positions inside it. */
export const layerMoved = "sidecall:moved";

const css = `
.sc-home { position: absolute }
.sc-home > .sc-probe { position: fixed; inset: 0; visibility: hidden }
.sc-mount { display: contents !important }
.sc-layer {
  position: fixed; z-index: var(--sc-z-index, 1000); inset: 0; display: block; width: auto; height: auto;
  margin: 0; padding: 0; border: 0; overflow: visible; background: none; contain: layout; pointer-events: none;
}
.sc-layer > * { pointer-events: auto }
.sc-layer::backdrop { display: none }
`;

/** A change of these can open or close a modal wherever it happens. */
const modalAttributes = ["open", "role", "aria-modal", "aria-hidden", "inert"];
const watched = { subtree: true, childList: true, attributeFilter: [...modalAttributes, "class", "style", "hidden"] };

/** Editors, smooth scrolling and a modal's scroll lock take these for the page, wherever they happen. */
const keptEvents = ["copy", "cut", "paste", "wheel", "touchmove"];

export function isInLayer(element: Element): boolean {
  return ancestorsOf(element).some(isLayer);
}

/**
 * Makes the element that the bubble and the panel float in. It lives in `home`, an empty element that need not be in
 * the page yet. While a modal is open it lives in that, since a modal lets nothing outside itself be used.
 */
export function createLayer(home: HTMLElement, tagName = "sidecall-layer"): Layer {
  const document = home.ownerDocument;
  const view = document.defaultView ?? window;
  const listening = new AbortController();
  const { signal } = listening;
  const element = Object.assign(document.createElement(tagName), { className: "sc-layer" });
  // Libraries that hide the rest of the page from screen readers pass over a live region.
  element.setAttribute("aria-live", "off");
  for (const type of keptEvents) element.addEventListener(type, (event) => event.stopPropagation(), { passive: true });
  // Its size changes when an ancestor gets a transform, even from a stylesheet.
  const probe = Object.assign(document.createElement("div"), { className: "sc-probe" });
  home.classList.add("sc-home");
  home.append(probe, element);

  const modals = trackModals(home);
  const onModalChange = keepCaret(element, settle, signal);
  let away: { modal: Element; mount: HTMLElement; root: Node } | undefined;
  let frame = 0;

  function settle(): void {
    view.cancelAnimationFrame(frame);
    frame = 0;
    if (signal.aborted) return;
    adoptCss(home, css);
    // A chat that the app has hidden stays hidden.
    const top = isShown(home) ? modals.top() : undefined;
    const modal = top && (top === document.body || !isWithin(home, top)) ? top : undefined;
    const isMoving = modal !== away?.modal || (modal && !isShown(element));
    const focused = isWithin(focusedIn(document), element) ? focusedIn(document) : undefined;
    if (isMoving) moveTo(modal);
    raise(element, Boolean(modal) || isFramed(element));
    fitToScreen(element);
    if (!isMoving) return;
    focused?.focus({ preventScroll: true });
    onModalChange();
    view.dispatchEvent(new Event(layerMoved));
  }

  function moveTo(modal: Element | undefined): void {
    const left = away;
    away = modal && { modal, mount: createMount(boxOf(modal), home), root: modal.getRootNode() };
    // The panel may have loaded meanwhile.
    for (const each of left ? cssAt(left.root) : []) adoptCss(away?.mount ?? home, each);
    if (away) mutations.observe(away.root, watched);
    // A modal that has opened since is above it in the top layer.
    raise(element, false);
    move(element, away?.mount ?? home);
    left?.mount.remove();
  }

  function settleSoon(): void {
    frame ||= view.requestAnimationFrame(settle);
  }

  function matters({ type, target, attributeName }: MutationRecord): boolean {
    if (!(target instanceof view.Element)) return true;
    if (isInLayer(target)) return false;
    if (type === "childList" || modalAttributes.includes(attributeName ?? "")) return true;
    return [home, element, ...modals.known()].some((each) => isWithin(each, target));
  }

  const mutations = new MutationObserver((records) => {
    // It has gone with its modal, and until it is back a person's keys go nowhere.
    if (away && !element.isConnected) settle();
    else if (records.some(matters)) settleSoon();
  });
  mutations.observe(document, watched);
  // An app's tests may run in a simulated DOM, which has no layout to observe.
  const sizes = typeof ResizeObserver === "undefined" ? undefined : new ResizeObserver(settleSoon);
  sizes?.observe(probe);
  const onFocus = (event: Event): void => {
    const [target] = event.composedPath();
    if (!(target instanceof view.Element) || isInLayer(target)) return;
    modals.noteFocus(target);
    settleSoon();
  };
  view.addEventListener("focusin", onFocus, { capture: true, signal });
  // The chat itself scrolls with each word of an answer, which moves nothing around it.
  const onMotionEnd = (event: Event): void => {
    if (!event.composedPath().includes(element)) settleSoon();
  };
  for (const type of ["transitionend", "animationend", "scrollend"]) {
    view.addEventListener(type, onMotionEnd, { capture: true, signal });
  }
  for (const type of ["resize", "scroll"]) {
    view.visualViewport?.addEventListener(type, () => fitToScreen(element), { signal });
  }
  settle();

  return {
    element,
    stayUnder: modals.ignore,
    remove() {
      listening.abort();
      mutations.disconnect();
      sizes?.disconnect();
      for (const each of [element, probe, away?.mount]) each?.remove();
    },
  };
}

/** The top layer escapes every ancestor's frame. It is kept for when that is needed, as no z-index is above it. */
function raise(layer: HTMLElement, isRaised: boolean): void {
  if (!isRaised) layer.removeAttribute("popover");
  else if (layer.isConnected && "showPopover" in layer && !layer.matches(":popover-open")) {
    layer.popover = "manual";
    layer.showPopover();
  }
}

/** `moveBefore`, where a browser has it, keeps a widget's frames and videos going. */
function move(element: Element, parent: Element & { moveBefore?(node: Node, before: null): void }): void {
  if (parent.moveBefore && element.isConnected && parent.isConnected) parent.moveBefore(element, null);
  else parent.append(element);
}
