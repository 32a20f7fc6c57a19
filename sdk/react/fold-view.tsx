import { memo, type ReactNode } from "react";
import { withTitle } from "./call-words.js";
import { Disclosure } from "./disclosure.js";
import type { Fold } from "./folds.js";
import { Icon } from "./icon.js";
import { ItemView } from "./item-view.js";
import { useStrings } from "./provider.js";
import { fillCount } from "./strings.js";

interface FoldViewProps {
  fold: Fold;
  imageOrigins: readonly string[] | undefined;
}

export const FoldView = memo(function FoldView({ fold: { items }, imageOrigins }: FoldViewProps): ReactNode {
  const strings = useStrings();
  const titles = items.flatMap((item) => (item.type === "tool" ? withTitle(item).title : []));
  const line = (
    <>
      <Icon name="steps" />
      <span className="sc-line">
        <span className="sc-name">{fillCount(strings, strings.foldedCalls, titles.length)}</span>
        {` · ${[...new Set(titles)].join(", ")}`}
      </span>
    </>
  );
  return (
    <div className="sc-item sc-step" data-kind="fold">
      <Disclosure summary={line}>
        {() => (
          <div className="sc-folded">
            {items.map((item) => (
              <ItemView key={item.id} item={item} imageOrigins={imageOrigins} />
            ))}
          </div>
        )}
      </Disclosure>
    </div>
  );
});
