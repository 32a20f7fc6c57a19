import { Component, createElement, type ReactNode, startTransition, useCallback, useRef } from "react";
import { sleep } from "../client/platform.js";
import type { WhenRendered } from "../client/types.js";
import { isPageLoading } from "./page-loading.js";

/** Gives the function for `connect`, and an element that must be rendered for it to work. */
export function useWhenRendered(): [WhenRendered, ReactNode] {
  const probe = useRef<Probe>(null);
  const whenRendered = useCallback<WhenRendered>(async ({ isNewPage, signal }) => {
    await probe.current?.afterTransitions();
    while (!signal.aborted && isPageLoading(probe.current, isNewPage)) {
      await sleep(20);
      await probe.current?.afterTransitions();
    }
  }, []);
  return [whenRendered, createElement(Probe, { ref: probe })];
}

/** Draws nothing. Its own updates show how far React has got with the app's. */
class Probe extends Component {
  private readonly waiting = new Set<() => void>();

  /**
   * Routers change the page in a transition, which React holds back for as long as the new page is loading. React commits
   * the transitions of one turn together, so one of our own shows when the router's has been drawn.
   */
  afterTransitions(): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.add(resolve);
      startTransition(() => this.setState({}, () => this.waiting.delete(resolve) && resolve()));
    });
  }

  // The new page may have a provider of its own.
  componentWillUnmount(): void {
    for (const resolve of this.waiting) resolve();
  }

  render(): ReactNode {
    return null;
  }
}
