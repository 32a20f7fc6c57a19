import { startPostgres } from "../../scripts/postgres.mjs";

/** Gives this project's tests a server, which makes `temporaryDatabase` use it. */
export async function setup({ provide }) {
  const url = process.env.TEST_POSTGRES_URL;
  // Each test makes its tables, and none cuts this server's power.
  const server = url ? { url } : await startPostgres({ fsync: "off" });
  provide("postgresUrl", server.url);
  return server.stop;
}
