import { Decider } from "../../gen/ts/sidecall/v1/approval_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { JsonObject } from "../contract/schema.js";
import { nameOf, wireScopes } from "../contract/wire-names.js";
import { scopesOf } from "../timeline/calls.js";

/** For this conversation; for all of the user's; or until their next message, which only page control offers. */
export type RememberScope = "session" | "user" | "turn";

export interface ApproveOptions<Input = JsonObject> {
  /** New values for members that are `editable`. Null clears one that is optional. */
  input?: { [Name in keyof Input]?: Input[Name] | (undefined extends Input[Name] ? null : never) };
  /** Allows later calls too, if the tool has `remember`. */
  remember?: RememberScope;
}

/** What a call says about its approval. */
export interface Consent {
  /** What the tool's `summary` made of the input. */
  summary?: string;
  /** Set on a call that needs approval, or did. */
  terms?: {
    /** A JSON Schema, for the titles and descriptions of the input's members. */
    schema: JsonObject;
    /** The members that `approve` may change. */
    editable: readonly string[];
    /** The values that `approve` takes for `remember`. */
    remember: readonly RememberScope[];
    /** What a grant would cover. Undefined for all of the tool's calls. */
    covers?: string;
  };
  decidedBy?: "user" | "backend" | "grant";
  /** The grant that allowed the call, or that was given with its approval. */
  grantId?: string;
  /** The model's own input, if the person changed it. */
  proposedInput?: JsonObject;
  /** What the person gave as their reason for saying no. */
  denialReason?: string;
}

/** An "always allow" of the user's. */
export interface Grant {
  id: string;
  /** The tool's name, and its label. */
  tool: string;
  title: string;
  /** Which calls it covers. Undefined for all. */
  covers: string | undefined;
  scope: RememberScope;
}

/** These reject on failure, and do not set `state.error`. */
export interface GrantCommands {
  /** What the user has allowed for all conversations with the agent, and for the current one. Newest first. */
  listGrants(): Promise<Grant[]>;
  /** The calls that it covered ask again. */
  revokeGrant(id: string): Promise<void>;
}

const deciders = { user: Decider.USER, backend: Decider.BACKEND, grant: Decider.GRANT };

export function deciderOf({ approval }: ToolCall): Consent["decidedBy"] {
  return approval && nameOf(deciders, approval.decider);
}

export function consentOf(call: ToolCall): Consent {
  const { summary, terms, approval } = call;
  const decidedBy = deciderOf(call);
  return {
    ...(summary && { summary }),
    ...(terms && {
      terms: {
        schema: JSON.parse(terms.inputSchemaJson || "{}"),
        editable: terms.editable,
        remember: scopesOf(terms).flatMap((scope) => nameOf(wireScopes, scope) ?? []),
        covers: terms.covers || undefined,
      },
    }),
    ...(decidedBy && { decidedBy }),
    ...(approval?.grantId && { grantId: approval.grantId }),
    ...(approval?.proposedInputJson && { proposedInput: JSON.parse(approval.proposedInputJson) }),
    ...(approval?.reason && { denialReason: approval.reason }),
  };
}
