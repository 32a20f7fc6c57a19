import { type ReactNode, useState } from "react";
import { type Key, KeyKind } from "sidecall/protocol";
import { credentials, keys, messageOf } from "./api.js";
import { choicesOf, dateAndTime, wordsOf } from "./format.js";
import { Badge, Menu, onSubmit, Problem, Table, When } from "./parts.js";
import { useLoaded } from "./use-loaded.js";

async function listAll(_changes: number, options: { signal: AbortSignal }): Promise<Key[]> {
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
  const [changes, setChanges] = useState(0);
  const [problem, setProblem] = useState<string>();
  const [token, setToken] = useState<string>();

  async function change(work: Promise<unknown>): Promise<void> {
    setProblem(await work.then(() => undefined, messageOf));
    setChanges((before) => before + 1);
  }

  function revoke({ id }: Key): void {
    const own = credentials.getState().token.startsWith(id) ? " You are signed in with it." : "";
    if (confirm(`Revoke ${id} for good?${own}`)) void change(keys.revokeKey({ keyId: id }));
  }

  return (
    <>
      <h1>Keys</h1>
      <NewKey create={(key) => change(keys.createKey({ key }).then((made) => setToken(made.token)))} />
      <Problem text={problem} />
      {token && (
        <p className="card padded" role="status">
          Copy this token now. It cannot be read again: <code className="token">{token}</code>
        </p>
      )}
      <When loaded={useLoaded(listAll, changes)}>
        {(all) => (
          <div className="card">
            <Table heads={["Key", "Kind", "Tenant", "Reaches", "Created", "State"]} empty="There are no keys.">
              {all.map((key) => (
                <tr key={key.id}>
                  <td>
                    <code>{key.id}</code> {key.name}
                  </td>
                  <td>{wordsOf(KeyKind, key.kind)}</td>
                  <td>{key.tenantId}</td>
                  <td className="wide">{reachOf(key)}</td>
                  <td className="muted">{dateAndTime(key.createTime)}</td>
                  <td>
                    {key.revokeTime ? (
                      <Badge>revoked</Badge>
                    ) : (
                      <button type="button" aria-label={`Revoke ${key.id}`} onClick={() => revoke(key)}>
                        Revoke
                      </button>
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          </div>
        )}
      </When>
    </>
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

function NewKey({ create }: { create(key: KeyFields): Promise<void> }): ReactNode {
  const [kind, setKind] = useState(KeyKind.PUBLISHABLE);
  const [access, setAccess] = useState("");
  const [isBusy, setBusy] = useState(false);
  const listOf = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);
  const submit = onSubmit(({ name, tenantId, agents, origins }) => {
    setBusy(true);
    void create({
      kind,
      name,
      tenantId,
      agents: listOf(agents),
      origins: listOf(origins),
      access: kind === KeyKind.MANAGEMENT ? access : "",
    }).then(() => setBusy(false));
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
      <button type="submit" className="primary" disabled={isBusy}>
        Create key
      </button>
    </form>
  );
}
