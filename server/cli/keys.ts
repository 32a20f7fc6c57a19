import { parseArgs } from "node:util";
import type { Key, KeyAccess, KeyKind } from "../access/keys.js";
import { configFlags, configHelp } from "./config.js";
import { checkExists, findDatabase, withKeys } from "./database.js";
import { UsageError } from "./usage-error.js";

export const keysHelp = `sidecall keys create --kind KIND [--agent NAME]... [--origin URL]... [--access LEVEL] [--tenant ID] [--name TEXT]
       sidecall keys list [--tenant ID]
       sidecall keys revoke ID_OR_TOKEN

  --kind KIND       publishable (for a page), secret (for a backend) or management (for the admin services).
  --agent NAME      An agent that the key reaches. A publishable key needs one, unless the config has only one.
  --origin URL      A site that may use a publishable key, such as https://shop.example.
  --access LEVEL    Limits a management token: read, or reply (to read, and to answer in handoffs).
  --tenant ID       The tenant of each user that the key lets in.
  --name TEXT       A label.
  --json            Print JSON.
${configHelp}

\`create\` prints the token alone on standard output. It cannot be read again. With --db, no config is needed,
and the database must exist.`;

export async function keys(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...configFlags,
      kind: { type: "string" },
      agent: { type: "string", multiple: true },
      origin: { type: "string", multiple: true },
      access: { type: "string" },
      tenant: { type: "string" },
      name: { type: "string" },
      json: { type: "boolean" },
    },
  });
  const [verb, id = ""] = positionals;
  if (!["create", "list", "revoke"].includes(verb ?? "")) throw new UsageError("Say create, list or revoke.");
  if (positionals.length !== (verb === "revoke" ? 2 : 1)) {
    throw new UsageError(verb === "revoke" ? "Give one key's id or token." : `${verb} takes only options.`);
  }
  const config = await findDatabase(values);
  // A config's own database may be new, if its server has yet to start.
  if (verb !== "create" || values.db !== undefined) await checkExists(config.database);
  const print = (value: unknown, text: string): void => console.log(values.json ? JSON.stringify(value) : text);

  await withKeys(config.database, async (keys) => {
    if (verb === "list") {
      const all = await keys.list({ tenantId: values.tenant });
      print(all, all.map(lineOf).join("\n") || "There are no keys.");
    } else if (verb === "revoke") {
      const key = await keys.revoke(id.trim(), { tenantId: values.tenant });
      print(key, lineOf(key));
    } else {
      const known = config.agents && Object.keys(config.agents);
      const agents = values.agent ?? (values.kind === "publishable" && known?.length === 1 ? known : []);
      const unknown = agents.find((agent) => known?.includes(agent) === false);
      if (unknown !== undefined) throw new UsageError(`The config has no agent ${JSON.stringify(unknown)}.`);
      const { kind, origin: origins, tenant: tenantId, name } = values;
      const access = values.access as KeyAccess | undefined;
      const made = await keys.create({ kind: kind as KeyKind, agents, origins, tenantId, name, access });
      print(made, made.token);
    }
  });
}

function lineOf({ id, kind, revokeTime, createTime, tenantId, name, agents, origins, access }: Key): string {
  const facts = Object.entries({ tenant: tenantId, name, access, agents: agents.join(), origins: origins.join() });
  return [
    id,
    kind.padEnd(11),
    `${revokeTime ? "revoked" : "created"} ${(revokeTime ?? createTime).toISOString().slice(0, 10)}`,
    ...facts.flatMap(([label, value]) => (value ? `${label}=${JSON.stringify(value)}` : [])),
  ].join("  ");
}
