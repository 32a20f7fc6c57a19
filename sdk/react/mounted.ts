import { useSyncExternalStore } from "react";

const never = () => () => {};

/** False on a server and while its HTML hydrates. In that HTML, the chat would have no styles and do nothing. */
export function useIsMounted(): boolean {
  return useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
}
