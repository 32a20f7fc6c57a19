import type { Component } from "react";

// React has no public way to ask whether a fallback is showing, so this reads its tree of fibers, which has this shape
// in React 18 and 19. Where the shape differs it finds nothing, and the client's other signs of a new page still hold.

interface Fiber {
  tag: number;
  return: Fiber | null;
  child: Fiber | null;
  sibling: Fiber | null;
  stateNode?: { current?: Fiber; pendingLanes?: number };
  memoizedState: unknown;
  memoizedProps?: { router?: { state?: { navigation?: { state?: string } } } };
}

const suspenseTag = 13;
const offscreenTag = 22;
const transitionLanes = 0x3ff00;

/**
 * Whether the app around `component` is still fetching a page. React Router's data router changes nothing, not even
 * the URL, until its action and loaders are done. A fallback counts only on a new page, so that it slows no other tool.
 */
export function isPageLoading(component: Component | null, isNewPage: boolean): boolean {
  let root = (component as { _reactInternals?: Fiber } | null)?._reactInternals;
  while (root?.return) root = root.return;
  // From 19.3, React commits a later transition while an earlier one is suspended.
  if ((root?.stateNode?.pendingLanes ?? 0) & transitionLanes) return true;
  const pending: (Fiber | null | undefined)[] = [root?.stateNode?.current];
  while (pending.length > 0) {
    const fiber = pending.pop();
    if (!fiber) continue;
    const { tag, memoizedState, memoizedProps, sibling, child } = fiber;
    if (isNewPage && tag === suspenseTag && memoizedState) return true;
    if (["loading", "submitting"].includes(memoizedProps?.router?.state?.navigation?.state ?? "")) return true;
    // A hidden page, which a router keeps for Back, may never finish.
    pending.push(sibling, tag === offscreenTag && memoizedState ? null : child);
  }
  return false;
}
