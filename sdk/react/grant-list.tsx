import { type ReactNode, useEffect, useState } from "react";
import type { Grant } from "../client/approvals.js";
import { type Failure, failureOf } from "../client/errors.js";
import { Button } from "./button.js";
import { handFocusOn } from "./focus.js";
import { Problem } from "./problem.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { fill } from "./strings.js";

/** What the user has allowed without asking, each with a button that takes it back. Draws nothing if there is none. */
export function GrantList(): ReactNode {
  return <UsersGrants key={useChatState((state) => `${state.userKey} ${state.conversationKey}`)} />;
}

function UsersGrants(): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const [grants, setGrants] = useState<Grant[]>([]);
  const [failure, setFailure] = useState<Failure>();
  const fail = (error: unknown): void => setFailure(failureOf(error));
  // The list may stay mounted, as on a page of settings, while a grant is given in the chat.
  const latestGiven = useChatState(
    ({ items }) => items.findLast((item) => item.type === "tool" && item.grantId && item.decidedBy !== "grant")?.id,
  );
  // A grant for one request ends at the next message.
  const latestAsked = useChatState(
    ({ items }) => items.findLast((item) => item.type === "message" && item.role === "user")?.id,
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a grant's start or end is a reason to read them again
  useEffect(() => {
    // An app that has no grants must not show a fault of this list's.
    overlay.listGrants().then(setGrants, () => {});
  }, [overlay, latestGiven, latestAsked]);

  async function revoke(id: string): Promise<void> {
    setFailure(undefined);
    await overlay.revokeGrant(id);
    setGrants((all) => all.filter((grant) => grant.id !== id));
  }

  if (grants.length === 0) return null;
  return (
    <div ref={prepareRoot} className="sc-root sc-threads">
      <div className="sc-heading">{strings.grants}</div>
      <Problem failure={failure} />
      {grants.map(({ id, title, covers, scope }) => (
        <div key={id} className="sc-grant">
          <span className="sc-lines">
            <bdi className="sc-sentence">{title}</bdi>
            <span className="sc-meta sc-sentence">
              {strings.grantScope[scope]}
              {covers && ` · ${fill(strings.grantCovers, covers)}`}
            </span>
          </span>
          <Button
            label={strings.revoke}
            aria-label={fill(strings.revokeFor, covers ? `${title} (${covers})` : title)}
            onClick={(event) => {
              handFocusOn(event.currentTarget);
              revoke(id).catch(fail);
            }}
          />
        </div>
      ))}
    </div>
  );
}
