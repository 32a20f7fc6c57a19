// What "react" means in the embed's bundle: as much of it as sdk/react uses, on Preact. All of preact/compat would take
// 2 kB more. The build fails if a component imports something that is missing here.
import { Component, createElement, type FunctionComponent, options } from "preact";
import { useLayoutEffect, useReducer } from "preact/hooks";

export { Component, createContext, createElement, Fragment } from "preact";
export { useCallback, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

options.event = (event) => Object.assign(event, { nativeEvent: event });

type Props = Record<string, unknown>;

function areSame(before: Props, after: Props): boolean {
  return Object.keys({ ...before, ...after }).every((key) => before[key] === after[key]);
}

export function memo(component: FunctionComponent<Props>, isSame = areSame) {
  return class extends Component<Props> {
    shouldComponentUpdate(next: Props): boolean {
      return !isSame(this.props, next);
    }
    render() {
      return createElement(component, this.props);
    }
  };
}

export function useSyncExternalStore<Value>(subscribe: (listener: () => void) => () => void, read: () => Value): Value {
  const value = read();
  const [, renderAgain] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    const check = (): void => {
      if (read() !== value) renderAgain();
    };
    check();
    return subscribe(check);
  });
  return value;
}
