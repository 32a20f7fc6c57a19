import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { SidecallOptions } from "../sidecall.js";

export const defaultConfig = "sidecall.config.mjs";

export const configFlags = { config: { type: "string" }, db: { type: "string" } } as const;

export const configHelp = `  --config FILE     A module whose default export is the options of createSidecall. Defaults to ${defaultConfig}.
  --db FILE         A SQLite file or a postgres:// URL, in place of the config's.`;

/**
 * Reads the options from a config, and moves to its folder, so that its paths mean the same from anywhere.
 * Resolve any path from the command line first.
 */
export async function loadConfig({ config = defaultConfig, db }: { config?: string; db?: string }) {
  const path = resolve(config);
  const database = db && !db.includes("://") && db !== ":memory:" ? resolve(db) : db;
  if (!existsSync(path)) throw new Error(`There is no ${path}. Run \`sidecall init\`, or give --config.`);
  process.chdir(dirname(path));
  const module = await import(pathToFileURL(path).href).catch((cause) => {
    throw new Error(`Cannot load ${path}: ${cause?.message ?? cause}`, { cause });
  });
  const options: SidecallOptions | undefined = module.default;
  if (!options?.agents) throw new Error(`${path} must have \`export default { agents, authenticate }\`.`);
  return { ...options, database: database ?? options.database };
}
