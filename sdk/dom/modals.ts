import { ancestorsOf, isShown, isWithin, tabStopsIn } from "./tree.js";

const dialogs = ":is(dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]):not(.sc-panel)";

export interface Modals {
  /** The modal that a person can use now. It is the body if the page has shut the chat out and names no dialog. */
  top(): Element | undefined;
  /** The dialogs that were in the page at the last look, open or not. */
  known(): readonly Element[];
  /** A dialog takes the focus as it opens. That tells which is on top, and finds those in shadow roots. */
  noteFocus(element: Element): void;
  /** Leaves alone the dialog that `element` is in. */
  ignore(element: Element): void;
}

/** Knows the page's modals, for a chat whose own place in the page is `home`. */
export function trackModals(home: Element): Modals {
  const document = home.ownerDocument;
  const ignored = new WeakSet<Element>();
  /** The latest is last. */
  let known: Element[] = [];
  const around = (element: Element): Element | undefined => ancestorsOf(element).find((each) => each.matches(dialogs));

  function isModal(dialog: Element): boolean {
    if (ignored.has(dialog) || ancestorsOf(dialog).some(isLayer) || !isShown(dialog)) return false;
    if (isNativeModal(dialog)) return true;
    if (isShutOut(dialog)) return false;
    // Radix and others do not say that they are modal.
    const isPageLocked = isShutOut(home) || getComputedStyle(document.body).pointerEvents === "none";
    return dialog.getAttribute("aria-modal") === "true" || isPageLocked || hasBackdrop(home);
  }

  return {
    top() {
      known = [...new Set([...known, ...document.querySelectorAll(dialogs)])].filter(
        (dialog) => dialog.isConnected && dialog.matches(dialogs),
      );
      const open = known.filter(isModal);
      // The browser lets nothing outside its own topmost modal be used.
      const native = open.findLast(isNativeModal);
      const top = open.findLast((dialog) => !native || isWithin(dialog, native));
      return top ?? (isShutOut(home) ? document.body : undefined);
    },
    known: () => known,
    noteFocus(element) {
      const dialog = around(element);
      if (dialog) known = [...known.filter((other) => other !== dialog), dialog];
    },
    ignore(element) {
      ignored.add(around(element) ?? element);
    },
  };
}

export function isLayer(element: Element): boolean {
  return element.classList.contains("sc-layer");
}

/** What counts as inside the modal. Some give the role to a wrapper, and close at a click outside the box in it. */
export function boxOf(modal: Element): Element {
  if (modal === modal.ownerDocument.body || isNativeModal(modal)) return modal;
  const wrappers = ancestorsOf(tabStopsIn(modal)[0]?.parentElement);
  const inside = wrappers.slice(0, wrappers.indexOf(modal) + 1);
  return inside.findLast((box) => box.clientHeight > 0 && !fillsScreen(box)) ?? modal;
}

function isNativeModal(dialog: Element): boolean {
  return dialog.matches("dialog:modal");
}

function isShutOut(element: Element): boolean {
  return ancestorsOf(element).some((each) => each.matches("[inert], [aria-hidden=true]"));
}

function hasBackdrop(home: Element): boolean {
  const covers = (element: Element): boolean =>
    getComputedStyle(element).position === "fixed" && fillsScreen(element) && !isWithin(home, element);
  return home.ownerDocument.elementsFromPoint(1, 1).some((each) => covers(each) && !each.matches(".sc-panel"));
}

function fillsScreen(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  // A scroll bar may take some of it.
  return width > innerWidth - 20 && height > innerHeight - 20;
}
