import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "./button.js";
import { useStrings } from "./provider.js";

/** A reader this far from the end has left it. */
const farPx = 200;

export function JumpToEnd(): ReactNode {
  const strings = useStrings();
  const anchor = useRef<HTMLDivElement>(null);
  const [isFar, setFar] = useState(false);
  useEffect(() => {
    const log = anchor.current?.closest(".sc-messages");
    const look = (): void => setFar(!!log && log.scrollHeight - log.clientHeight - log.scrollTop > farPx);
    log?.addEventListener("scroll", look);
    return () => log?.removeEventListener("scroll", look);
  }, []);

  function jump(): void {
    const log = anchor.current?.closest<HTMLElement>(".sc-messages");
    log?.focus();
    log?.scrollTo(0, log.scrollHeight);
  }

  return (
    <div ref={anchor} className="sc-jump" aria-live="off">
      {isFar && <Button icon="chevron" label={strings.jumpToEnd} onClick={jump} />}
    </div>
  );
}
