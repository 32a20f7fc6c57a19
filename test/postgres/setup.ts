import { startPostgres } from "../../scripts/postgres.mjs";

/** Gives this project's tests a server, which makes `temporaryDatabase` use it. */
export async function setup({ provide }) {
  const server = process.env.TEST_POSTGRES_URL ? { url: process.env.TEST_POSTGRES_URL } : await startPostgres();
  provide("postgresUrl", server.url);
  return server.stop;
}
