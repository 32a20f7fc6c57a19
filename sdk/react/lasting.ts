import { useEffect, useState } from "react";

/** Most waits end sooner than this, and are not worth a word. */
const briefMs = 1_500;

/** Whether `isSo` has been true for long enough to tell a person. */
export function useLasting(isSo: boolean): boolean {
  const [hasLasted, setLasted] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setLasted, isSo ? briefMs : 0, isSo);
    return () => clearTimeout(timer);
  }, [isSo]);
  return isSo && hasLasted;
}
