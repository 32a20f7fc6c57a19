// What a page's own scripts do in answer to an action.
import { watchPageMoves } from "../client/page-moves.js";
import { sleep } from "../client/platform.js";

const quietMs = 150;
const settleMs = 2_000;

type NavigateEvent = Event & {
  destination: { url: string };
  formData: FormData | null;
  sourceElement?: Element | null;
  userInitiated: boolean;
};

interface Aftermath {
  isUnloading: boolean;
  /** What the page tried to do, and was kept from. */
  prevented?: "submit" | "leave";
}

/** Does `act`, and waits for the page to be still. Meanwhile no script leaves the site, or submits a form unasked. */
export async function perform(element: Element, maySubmit: boolean, act: () => unknown): Promise<Aftermath> {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  let prevented: Aftermath["prevented"];
  let isPersons = false;
  function prevent(event: Event, what: Aftermath["prevented"]): void {
    if (isPersons) return;
    prevented = what;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  function onSubmit(event: Event): void {
    if (!(event.target as Element).closest(".sc-root")) prevent(event, "submit");
  }
  function onNavigate(event: NavigateEvent): void {
    if (event.userInitiated) return;
    const isForm = event.formData || event.sourceElement?.localName === "form";
    if (new URL(event.destination.url).origin !== location.origin) prevent(event, "leave");
    else if (isForm && !maySubmit) prevent(event, "submit");
  }
  // A submission does not bubble out of a shadow root or a frame.
  const roots = new Set([document, element.ownerDocument, element.getRootNode()]);
  const views = new Set<EventTarget & { navigation?: EventTarget }>([
    window,
    element.ownerDocument.defaultView ?? window,
  ]);
  for (const target of maySubmit ? [] : [...views, ...roots]) {
    target.addEventListener("submit", onSubmit, options);
  }
  for (const view of views) {
    view.navigation?.addEventListener("navigate", onNavigate as EventListener, options);
    // From then on, what happens may be the person's doing.
    for (const type of ["pointerdown", "keydown"]) {
      view.addEventListener(type, (event) => (isPersons ||= event.isTrusted), options);
    }
  }

  const moves = watchPageMoves(() => {});
  let changeTime = 0;
  const changes = new MutationObserver((records) => {
    // The chat's own card changes as the call runs.
    if (records.some(({ target }) => !target.parentElement?.closest(".sc-root"))) changeTime = performance.now();
  });
  for (const root of roots)
    changes.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  try {
    await act();
    const start = performance.now();
    const isStill = (): boolean => performance.now() - Math.max(start, changeTime) >= quietMs && !isBusy(element);
    // A page that is unloading must store its result at once.
    await sleep(quietMs, { until: moves.begun });
    while (!moves.isUnloading() && !isStill() && performance.now() - start < settleMs) {
      await sleep(25, { until: new Promise((resolve) => addEventListener("beforeunload", resolve, options)) });
    }
    return { isUnloading: moves.isUnloading(), prevented };
  } finally {
    listening.abort();
    changes.disconnect();
    moves.stop();
  }
}

/** A dialog that is fading in is not there yet. */
function isBusy({ ownerDocument }: Element): boolean {
  const isEnding = ({ id, playState, effect }: Animation): boolean =>
    id !== "sidecall" && playState === "running" && Number(effect?.getComputedTiming().endTime) <= settleMs;
  return (
    ownerDocument.getAnimations().some(isEnding) ||
    ownerDocument.querySelector("[aria-busy=true]:not(.sc-root *)") !== null
  );
}
