// Stands in for server/store/open.ts in node.ts, so that the process can die or freeze at an exact point in the log.
import { openStore as openReal } from "../../server/store/open.js";

export function openStore(database) {
  const store = openReal(database);
  async function commit(appends) {
    const taken = await store.commit(appends);
    const isFatal = ({ cursor, request }) => [`${cursor}`, request?.id].includes(process.env.DIE_AFTER);
    if (appends.some(isFatal)) process.kill(process.pid, process.env.DIE_BY);
    return taken;
  }
  return { ...store, commit };
}
