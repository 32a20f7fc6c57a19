import { keys } from "./api.js";
import { useLoaded } from "./use-loaded.js";

export interface Rights {
  /** Empty if the token reaches every tenant. */
  tenantId: string;
  mayReply: boolean;
  /** Keys, and deleting users. */
  mayManage: boolean;
}

/** What the token may do. Undefined until the server has said, and nothing that needs a right is offered until then. */
export function useRights(): Rights | undefined {
  const key = useLoaded(keys.getOwnKey, {}).value?.key;
  return key && { tenantId: key.tenantId, mayReply: ["", "reply"].includes(key.access), mayManage: key.access === "" };
}
