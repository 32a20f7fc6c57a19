import { useSyncExternalStore } from "react";
import { loadingInfo, type SharedStateHandle, type SharedStateInfo } from "../client/shared-state-handle.js";
import type { State } from "../contract/state.js";
import { useChatOverlay } from "./provider.js";

export type SharedStateDetails<Value> = SharedStateInfo<Value> &
  Pick<SharedStateHandle<Value>, "restore" | "dropReplaced" | "clear" | "save">;

/**
 * Like `useState`, for a value that the model shares. Give its texts to controlled fields: their carets stay put.
 *
 * @example
 * const [{ body }, setValue] = useSharedState(reply);
 * <textarea value={body} onChange={(event) => setValue({ body: event.target.value })} />;
 */
export function useSharedState<Value>(
  state: State<Value>,
): [value: Value, setValue: SharedStateHandle<Value>["set"], details: SharedStateDetails<Value>] {
  const handle = useChatOverlay().state(state);
  const { subscribe, set, restore, dropReplaced, clear, save } = handle;
  const value = useSyncExternalStore(subscribe, handle.get, () => state.initial);
  const info = useSyncExternalStore(subscribe, handle.info, () => loadingInfo as SharedStateInfo<Value>);
  return [value, set, { ...info, restore, dropReplaced, clear, save }];
}
