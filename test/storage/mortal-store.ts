// Stands in for server/store/open.ts in node.ts, so that the process can die or freeze at an exact point in the log.
import Database from "better-sqlite3";
import pg from "pg";
import { openStore as openReal } from "../../server/store/open.js";

const die = () => process.kill(process.pid, process.env.DIE_BY);

// With the migration's statements run, and not yet committed.
if (process.env.DIE_AFTER === "migration") {
  const [{ pragma }, { query }] = [Database.prototype, pg.Client.prototype];
  Database.prototype.pragma = function (text, ...rest) {
    return text.startsWith("user_version =") ? die() : pragma.call(this, text, ...rest);
  };
  pg.Client.prototype.query = function (text, ...rest) {
    return text === "COMMIT" ? die() : query.call(this, text, ...rest);
  };
}

export function openStore(database) {
  const store = openReal(database);
  async function commit(appends) {
    const taken = await store.commit(appends);
    const isFatal = ({ cursor, request }) => [`${cursor}`, request?.id].includes(process.env.DIE_AFTER);
    if (appends.some(isFatal)) die();
    return taken;
  }
  return { ...store, commit };
}
