import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { ApproveOptions, RememberScope } from "../client/approvals.js";
import type { ToolCallItem } from "../client/state.js";
import * as limits from "../contract/limits.js";
import { useAnsweredTogether } from "./answer-together.js";
import { Button } from "./button.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";

interface ApprovalButtonsProps {
  item: ToolCallItem;
  decision: { approve(options: ApproveOptions): unknown; deny(reason?: string): unknown; isValid(): boolean };
  isEdited: boolean;
  isAnswering: boolean;
}

/** Deny and Approve, and what may go with each: a reason, and "always allow". */
export function ApprovalButtons({ item: { terms }, decision, isEdited, isAnswering }: ApprovalButtonsProps): ReactNode {
  const strings = useStrings();
  const [reason, setReason] = useState<string>();
  const [chosen, setChosen] = useState<RememberScope | "">("");
  const scopes = terms?.remember ?? [];
  // After an edit, the card could not say what a grant would cover, or whether the tool's rule allows one.
  const mayRemember = scopes.length > 0 && !isEdited;
  const remember = (mayRemember && chosen) || undefined;
  const approve = () => decision.approve({ remember });
  const deny = () => decision.deny(reason?.trim() || undefined);
  useAnsweredTogether(!isAnswering && { approve, deny, isValid: decision.isValid });

  function onEnter(event: SyntheticEvent): void {
    event.preventDefault();
    event.stopPropagation();
    deny();
  }

  return (
    <>
      <div className="sc-options">
        {reason === undefined && (
          <Button className="sc-quiet" label={strings.addReason} onClick={() => setReason("")} />
        )}
        {mayRemember && (
          <select
            className="sc-quiet"
            aria-label={strings.remember.label}
            data-chosen={remember}
            value={chosen}
            onChange={(event) => setChosen(event.currentTarget.value as RememberScope)}
          >
            <option value="">{strings.remember.once}</option>
            {scopes.map((scope) => (
              <option key={scope} value={scope}>
                {strings.remember[scope]}
              </option>
            ))}
          </select>
        )}
        {remember && terms?.covers && <div className="sc-meta">{fill(strings.grantCovers, terms.covers)}</div>}
        {reason !== undefined && (
          <form className="sc-why" onSubmit={onEnter}>
            <input
              ref={focusOnce}
              className="sc-control"
              dir="auto"
              aria-label={strings.reason}
              placeholder={strings.reasonHint}
              maxLength={limits.reasonBytes / 4}
              value={reason}
              onChange={(event) => setReason(event.currentTarget.value)}
            />
          </form>
        )}
      </div>
      <Button label={strings.deny} disabled={isAnswering} onClick={deny} />
      <Button label={strings.approve} primary disabled={isAnswering} onClick={approve} />
    </>
  );
}

const focusOnce = (input: HTMLInputElement | null): void => input?.focus();
