import { authenticateKeys } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { startApp } from "./app.js";

export const origin = "https://shop.example";

export const visitor = (token, letter = "a") => ({
  "sidecall-key": token,
  "sidecall-visitor": letter.repeat(22),
  origin,
});

/** An app that takes only keys, with a publishable one made. */
export async function startKeyed(options = {}, agent = { model: scriptedModel(["hello"]) }) {
  const app = await startApp(agent, { authenticate: authenticateKeys(), ...options });
  const create = (kind, more) =>
    app.sidecall.keys.create({ kind, ...(kind === "publishable" && { agents: ["test"], origins: [origin] }), ...more });
  return { app, create, ...(await create("publishable")) };
}
