import { onWindow } from "./platform.js";

const historySteps = ["back", "forward", "go"] as const;
const onHistoryStep = new Set<() => void>();
let restoreHistory = (): void => {};

type NavigateEvent = Event & {
  destination?: { sameDocument: boolean };
  downloadRequest?: string;
  userInitiated?: boolean;
};

/**
 * Sees, until `stop`, navigations that have been asked for and have yet to change anything.
 * Calls `onPerson` when a person does something that may move the page.
 */
export function watchPageMoves(onPerson: () => void) {
  // Safari on a phone has the Navigation API's event, and no `beforeunload`.
  const { navigation } = window as { navigation?: EventTarget };
  const seen = { step: false, beforeUnload: false, otherDocument: false };
  const listening = new AbortController();
  let begin = (): void => {};
  const begun = new Promise<void>((resolve) => {
    begin = resolve;
  });
  const note = (what: keyof typeof seen, value: boolean): void => {
    seen[what] = value;
    if (value && what !== "step") begin();
  };
  const onNavigate = (event: NavigateEvent): void => {
    if (event.userInitiated) onPerson();
    if (!event.destination?.sameDocument && event.downloadRequest == null) note("otherDocument", true);
  };
  navigation?.addEventListener("navigate", onNavigate, listening);
  // A router has turned it into a change of route.
  navigation?.addEventListener("currententrychange", () => note("otherDocument", false), listening);
  const first = { capture: true, signal: listening.signal };
  window.addEventListener("pointerdown", onPerson, first);
  window.addEventListener("keydown", ({ key }) => key === "Enter" && onPerson(), first);
  const stops = [
    onWindow("beforeunload", () => note("beforeUnload", true)),
    onWindow("popstate", begin),
    watchHistory(() => note("step", true)),
    () => listening.abort(),
  ];
  return {
    /** Resolves once the page begins to unload, or a step through the history has changed its route. */
    begun,
    isStepping: (): boolean => seen.step,
    isUnloading: (): boolean => seen.beforeUnload || seen.otherDocument,
    stop(): void {
      for (const stop of stops) stop();
    },
  };
}

/** `history.back()` and its kind fire no event until some time later, so the only way to know is to see the call. */
function watchHistory(listener: () => void): () => void {
  const { history } = window;
  if (history && onHistoryStep.size === 0) {
    const wrappers = historySteps.map((name) => {
      const original = history[name];
      const wrapper = (delta?: number): void => {
        for (const each of onHistoryStep) each();
        original.call(history, delta);
      };
      history[name] = wrapper;
      return { name, original, wrapper };
    });
    restoreHistory = () => {
      for (const { name, original, wrapper } of wrappers) if (history[name] === wrapper) history[name] = original;
    };
  }
  onHistoryStep.add(listener);
  return () => {
    if (onHistoryStep.delete(listener) && onHistoryStep.size === 0) restoreHistory();
  };
}
