import { type ComponentType, memo, type ReactNode } from "react";
import { AnswerActions } from "./answer-actions.js";
import type { Row } from "./endings.js";
import { FoldView } from "./fold-view.js";
import type { Fold } from "./folds.js";
import { ItemView } from "./item-view.js";
import type { AnswerActionsProps } from "./parts.js";
import { usePart } from "./use-part.js";

interface ItemListProps {
  /** In order of id. */
  rows: readonly (Row | Fold)[];
  imageOrigins: readonly string[] | undefined;
}

const idsInGroup = 64;

/**
 * Draws items in groups, so that React and the browser's layout pass over a long history a group at a time.
 * An item's group follows from its id, so loading older items remounts nothing.
 */
export function ItemList({ rows, imageOrigins }: ItemListProps): ReactNode {
  const groups = new Map<number, (Row | Fold)[]>();
  for (const row of rows) {
    const key = Math.floor(row.id / idsInGroup);
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return [...groups].map(([key, group]) => <Group key={key} rows={group} imageOrigins={imageOrigins} />);
}

const Group = memo(
  function Group({ rows, imageOrigins }: ItemListProps): ReactNode {
    const Actions = usePart("AnswerActions", AnswerActions);
    return (
      <div className="sc-group">
        {rows.map((row) =>
          row.type === "ending" ? (
            Actions && <Ending key={row.id} Actions={Actions} item={row.item} isLatest={row.isLatest} />
          ) : row.type === "fold" ? (
            <FoldView key={row.id} fold={row} imageOrigins={imageOrigins} />
          ) : (
            <ItemView key={row.id} item={row} imageOrigins={imageOrigins} />
          ),
        )}
      </div>
    );
  },
  (before, after) =>
    before.imageOrigins === after.imageOrigins &&
    before.rows.length === after.rows.length &&
    before.rows.every((row, index) => row === after.rows[index]),
);

/** A group renders again with each delta, and the buttons under its earlier answers must not. */
const Ending = /* @__PURE__ */ memo(
  ({ Actions, ...props }: AnswerActionsProps & { Actions: ComponentType<AnswerActionsProps> }) => (
    <Actions {...props} />
  ),
);
