// The parts of a document in which the assistant may work now.
import { focusedIn, isWithin } from "../dom/tree.js";
import { isReadable } from "./privacy.js";

const dialogs = "dialog, [role=dialog], [role=alertdialog]";

export interface Area {
  /** A CSS selector. Undefined for the whole page. */
  within?: string;
  /** What the assistant's own actions have opened. Most libraries draw these at the end of the body. */
  popups: ReadonlySet<Element>;
}

/** Nothing behind a modal can be used, so while one is open these are all in it or above it. */
export function rootsOf(document: Document, { within, popups }: Area): Element[] {
  const given = within ? queryDeep(document, within) : [document.body ?? document.documentElement];
  const modal = modalIn(document);
  const roots = [...given, ...popups].flatMap((root) => {
    if (!modal || isWithin(root, modal) || (popups.has(root) && !root.matches(dialogs))) return root;
    return isWithin(modal, root) ? modal : [];
  });
  const open = [...new Set(roots)].filter(isReadable);
  return open.filter((root) => !open.some((other) => other !== root && isWithin(root, other)));
}

export function modalIn(document: Document): Element | undefined {
  const modals = queryDeep(document, "dialog:modal, [aria-modal=true]:not(.sc-panel)").filter((each) =>
    each.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
  );
  return modals.findLast((modal) => isWithin(focusedIn(document), modal)) ?? modals.at(-1);
}

/** What opens between an action and the person's next key or click is the assistant's doing, however long it takes. */
export function trackPopups() {
  let own: Element[] = [];
  let expecting: { wereOpen: Element[]; listening: AbortController } | undefined;

  function opened(): Set<Element> {
    own = openPopups().filter((popup) => own.includes(popup) || expecting?.wereOpen.includes(popup) === false);
    return new Set(own);
  }

  function stopExpecting(): void {
    opened();
    expecting?.listening.abort();
    expecting = undefined;
  }

  function expect(): void {
    stopExpecting();
    expecting = { wereOpen: openPopups(), listening: new AbortController() };
    const options = { capture: true, signal: expecting.listening.signal };
    for (const type of ["pointerdown", "keydown"]) {
      addEventListener(type, (event) => event.isTrusted && stopExpecting(), options);
    }
  }

  return { opened, expect };
}

function openPopups(): Element[] {
  return queryDeep(document, `${dialogs}, [role=menu], [role=listbox], :popover-open`).filter(isReadable);
}

function queryDeep(root: Document | ShadowRoot, selector: string): Element[] {
  const found = [...root.querySelectorAll(selector)];
  for (const { shadowRoot } of root.querySelectorAll("*")) {
    if (shadowRoot) found.push(...queryDeep(shadowRoot, selector));
  }
  return found;
}
