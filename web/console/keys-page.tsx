import type { CallOptions } from "@connectrpc/connect";
import { type ReactNode, useState } from "react";
import { type CreateKeyResponse, type Key, KeyKind } from "sidecall/protocol";
import { credentials, keys } from "./api.js";
import { choicesOf, dateAndTime, shortTime, wordsOf } from "./format.js";
import { Badge, Menu, onSubmit, Problem, Table, When } from "./parts.js";
import { listRefreshMs, useAction, useLoaded } from "./use-loaded.js";

async function listAll(_request: null, options: CallOptions): Promise<Key[]> {
  const all: Key[] = [];
  let pageToken = "";
  do {
    const page = await keys.listKeys({ pageSize: 200, pageToken }, options);
    all.push(...page.keys);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all.reverse();
}

export function KeysPage(): ReactNode {
  const loaded = useLoaded(listAll, null, listRefreshMs);
  const action = useAction();
  const [made, setMade] = useState<CreateKeyResponse>();

  const change = (work: () => Promise<unknown>): Promise<void> => action.run(() => work().finally(loaded.reload));

  /** The last token goes first, so that it is never taken for this key's. */
  const create = (key: KeyFields): Promise<void> =>
    change(async () => {
      setMade(undefined);
      setMade(await keys.createKey({ key }));
    });

  function revoke({ id }: Key): void {
    const own = credentials.getState().token.startsWith(id) ? " You are signed in with it." : "";
    if (!confirm(`Revoke ${id} for good?${own}`)) return;
    void change(async () => {
      await keys.revokeKey({ keyId: id });
      if (made?.key?.id === id) setMade(undefined);
    });
  }

  return (
    <>
      <h1>Keys</h1>
      <When loaded={loaded}>
        {(all) => (
          <>
            <NewKey isBusy={action.isBusy} create={create} />
            <Problem text={action.error} />
            {made && <NewToken made={made} />}
            <div className="card stacks">
              <Table heads={["Key", "Kind", "Tenant", "Reaches", "Created", "State"]} empty="There are no keys.">
                {all.map((key) => (
                  <tr key={key.id}>
                    <td className="wide">
                      <code>{key.id}</code> <bdi>{key.name}</bdi>
                    </td>
                    <td>{wordsOf(KeyKind, key.kind)}</td>
                    <td>{key.tenantId && <span className="id">{key.tenantId}</span>}</td>
                    <td>
                      <span className="id">{reachOf(key)}</span>
                    </td>
                    <td className="muted" title={dateAndTime(key.createTime)}>
                      {shortTime(key.createTime)}
                    </td>
                    <td>
                      {key.revokeTime ? (
                        <Badge>revoked</Badge>
                      ) : (
                        <button
                          type="button"
                          aria-label={`Revoke ${key.id}`}
                          disabled={action.isBusy}
                          onClick={() => revoke(key)}
                        >
                          Revoke
                        </button>
                      )}
                    </td>
                  </tr>
                ))}
              </Table>
            </div>
          </>
        )}
      </When>
    </>
  );
}

/** So that a second press of Enter makes no second key. */
const takeFocus = (element: HTMLElement | null): void => element?.focus();

function NewToken({ made: { key, token } }: { made: CreateKeyResponse }): ReactNode {
  return (
    <p className="note" role="status" tabIndex={-1} ref={takeFocus}>
      Copy the token of <bdi>{key?.name || "the new key"}</bdi> now. It cannot be read again:{" "}
      <code className="token">{token}</code>
    </p>
  );
}

/** A key that names nothing reaches the most, so an empty cell would mislead. */
function reachOf({ kind, tenantId, agents, origins, access }: Key): string {
  if (kind === KeyKind.MANAGEMENT)
    return `${tenantId ? "its tenant" : "every tenant"}${access && `, only to ${access}`}`;
  return [...agents, ...origins].join(", ") || "every agent";
}

type KeyFields = Partial<Pick<Key, "kind" | "name" | "tenantId" | "agents" | "origins" | "access">>;

const accessChoices = Object.entries({ "": "everything", read: "read", reply: "read and reply" });

function NewKey({ isBusy, create }: { isBusy: boolean; create(key: KeyFields): Promise<void> }): ReactNode {
  const [kind, setKind] = useState(KeyKind.PUBLISHABLE);
  const [access, setAccess] = useState("");
  const listOf = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);
  const submit = onSubmit(({ name, tenantId, agents, origins }) => {
    void create({
      kind,
      name,
      tenantId,
      agents: listOf(agents),
      origins: listOf(origins),
      access: kind === KeyKind.MANAGEMENT ? access : "",
    });
  });
  const field = (label: string, name: string, placeholder: string): ReactNode => (
    <label>
      {label}
      <input name={name} placeholder={placeholder} autoComplete="off" />
    </label>
  );
  const isForPages = kind === KeyKind.PUBLISHABLE;
  return (
    <form className="filters" onSubmit={submit}>
      <Menu
        label="Kind"
        value={String(kind)}
        choices={choicesOf(KeyKind)}
        onChange={(value) => setKind(Number(value))}
      />
      {kind === KeyKind.MANAGEMENT && (
        <Menu label="Access" value={access} choices={accessChoices} onChange={setAccess} />
      )}
      {field("Name", "name", "Optional")}
      {field("Tenant", "tenantId", "Optional")}
      {kind !== KeyKind.MANAGEMENT && field("Agents", "agents", isForPages ? "With commas between" : "All")}
      {isForPages && field("Origins", "origins", "https://shop.example")}
      {/* A key can be made between the two halves of a double click. */}
      <button
        type="submit"
        className="primary"
        aria-disabled={isBusy}
        onClick={(event) => event.detail > 1 && event.preventDefault()}
      >
        Create key
      </button>
    </form>
  );
}
