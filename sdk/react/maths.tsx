import { type ReactNode, useCallback, useMemo } from "react";
import { adoptCss } from "../dom/styles.js";
import { scrolls } from "./code-block.js";
import { useOnDemand } from "./on-demand.js";

const loadTypesetter = () => import("../optional/maths.js");

/** Shows the TeX itself until the typesetter has loaded, and if it cannot be drawn. */
export function Maths({ tex, display = false }: { tex: string; display?: boolean }): ReactNode {
  const typesetter = useOnDemand(loadTypesetter);
  const drawing = useMemo(() => typesetter?.mathsFromTex(tex, display), [typesetter, tex, display]);
  const show = useCallback(
    (box: HTMLElement | null) => {
      if (!box || !typesetter || !drawing) return;
      adoptCss(box, typesetter.css);
      box.replaceChildren(drawing);
    },
    [typesetter, drawing],
  );
  if (!drawing) return <code className="sc-tex">{tex}</code>;
  return <span ref={show} className="sc-maths" {...(display && { "data-display": "", ...scrolls })} />;
}
