import type { Core } from "./core.js";
import { noFailure } from "./errors.js";
import { isHidden, onWindow, randomId } from "./platform.js";

/** Keeps the chat true to its page, as that is hidden, cached, cut off and brought back. Gives the function that stops. */
export function followPage(core: Core, onReturn: () => void): () => void {
  const { user, runner, store } = core;
  /** A cached page is visible, and hears other tabs, before `pageshow` has brought back its conversation. */
  let isPutAway = false;

  /** Someone else may have signed in while the user was away. */
  function comeBack(): void {
    if (isPutAway) return;
    user.hearOtherTabs();
    void user.confirm();
    core.wake();
  }

  const listeners = [
    onWindow("focus", comeBack),
    onWindow("online", () => {
      store.setState(noFailure);
      comeBack();
    }),
    onWindow("visibilitychange", () => {
      core.unread.adjust();
      if (!isHidden()) return comeBack();
      // A phone may freeze a hidden page with no further word.
      runner.releaseUnstarted();
      runner.sync(core.conversation());
      core.conversation().adjust();
    }),
    onWindow("storage", (event) => {
      if (!isPutAway && (event as StorageEvent).key?.endsWith(":user") && user.hearOtherTabs()) void user.confirm();
    }),
    onWindow("pagehide", () => {
      isPutAway = true;
      core.depart();
    }),
    onWindow("pageshow", (event) => {
      isPutAway = false;
      if (!(event as PageTransitionEvent).persisted) return;
      // Whatever was fetched as the page went is the last user's.
      store.setState({ userKey: randomId() });
      core.arrive();
      onReturn();
      void user.confirm();
    }),
  ];
  return () => {
    for (const stopListening of listeners) stopListening();
  };
}
