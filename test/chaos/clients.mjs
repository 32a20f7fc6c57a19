import { Code, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import pg from "pg";
import { SessionService } from "sidecall/protocol";

/** The app's backend, acting for a user. */
export function clientOf(baseUrl, user) {
  const signing = (next) => (request) => {
    request.header.set("authorization", user);
    request.header.set("x-backend", "yes");
    return next(request);
  };
  return createClient(
    SessionService,
    createConnectTransport({ baseUrl, useBinaryFormat: true, interceptors: [signing] }),
  );
}

/** With all of its items. Undefined if it is missing. */
export async function readSession(baseUrl, user, sessionId) {
  const rpc = clientOf(baseUrl, user);
  try {
    const { session } = await rpc.getSession({ sessionId });
    for (let pageToken = session.olderPageToken; pageToken; ) {
      const page = await rpc.listItems({ sessionId, pageToken });
      session.items.unshift(...page.items.filter(({ id }) => !session.items.some((item) => item.id === id)));
      pageToken = page.olderPageToken;
    }
    return session;
  } catch (error) {
    if (error.code !== Code.NotFound) throw error;
  }
}

/** From the table itself, so that one which no parent knows of is found too. */
export async function subagentsIn(database) {
  const client = new pg.Client(database);
  await client.connect();
  const query = `SELECT session AS "sessionId", user_id AS "user" FROM sidecall_listings WHERE parent <> ''`;
  return (await client.query(query).finally(() => client.end())).rows;
}
