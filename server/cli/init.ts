import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { defaultConfig } from "./config.js";
import { withKeys } from "./database.js";
import { httpUrl, type ModelChoice, modelChoiceOf, modelFlags, modelHelp } from "./model-flags.js";

export const initHelp = `sidecall init [--origin URL]... [--server URL] [--db FILE] [--model-url URL --model NAME]

  --origin URL      A site that will show the assistant, such as https://shop.example.
                    Defaults to http://localhost:8000 and http://127.0.0.1:8000.
  --server URL      Where visitors will reach \`sidecall serve\`. Defaults to http://127.0.0.1:8080.
                    Its path becomes the config's \`prefix\`.
  --db FILE         Where the key is kept: a SQLite file, or a postgres:// URL. Defaults to sidecall.db.
${modelHelp}

Writes ${defaultConfig} in this folder, unless there is one.`;

export async function init(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      ...modelFlags,
      origin: { type: "string", multiple: true, default: ["http://localhost:8000", "http://127.0.0.1:8000"] },
      db: { type: "string" },
      server: { type: "string", default: "http://127.0.0.1:8080" },
    },
  });
  const model = modelChoiceOf(values);
  const server = new URL(httpUrl("--server", values.server));
  const prefix = server.pathname.replace(/\/+/g, "/").replace(/\/$/, "");
  if (existsSync(defaultConfig))
    throw new Error(`${defaultConfig} exists. For a new key, use \`sidecall keys create\`.`);
  const key = { kind: "publishable", agents: ["assistant"], origins: values.origin } as const;
  const { token } = await withKeys(values.db, (keys) => keys.create(key));
  await writeFile(defaultConfig, configOf(model, prefix), { flag: "wx" });
  // Later versions of the provider package need Node 22.
  const install = model ? "  npm install @ai-sdk/openai-compatible@2 zod\n" : "";
  const listening = listenFlagsFor(server);
  const proxy = `\n\nHave your proxy pass ${server.origin}${prefix}/ on to http://127.0.0.1:8080${prefix}/.`;
  console.log(`Wrote ${defaultConfig}. Start the server:

${install}  npx sidecall serve${listening ?? ""}${values.db ? " --db …   (the same database)" : ""}${listening === undefined ? proxy : ""}

Then paste this into any page on ${values.origin.join(" or ")}:

  <script src="${server.origin}${prefix}/embed.js" data-api-key="${token}" data-attachments="false"></script>`);
}

/** The flags with which `serve` answers at this URL. Undefined if it takes a proxy, for TLS or for port 80. */
function listenFlagsFor({ protocol, hostname, port }: URL): string | undefined {
  if (protocol !== "http:" || !port) return undefined;
  const isLoopback = /^(127(\.\d+){3}|\[::1\])$/.test(hostname);
  const everywhere = hostname.startsWith("[") ? "::" : "0.0.0.0";
  const host = /(^|\.)localhost$/.test(hostname)
    ? "127.0.0.1"
    : isLoopback
      ? hostname.replace(/[[\]]/g, "")
      : everywhere;
  // $PORT would take the place of the default.
  const isDefaultPort = port === (process.env.PORT || "8080");
  return `${isDefaultPort ? "" : ` --port ${port}`}${host === "127.0.0.1" ? "" : ` --host ${host}`}`;
}

function configOf(choice: ModelChoice | undefined, prefix: string): string {
  const [imported, model] = choice
    ? [
        'import { createOpenAICompatible } from "@ai-sdk/openai-compatible";',
        `const model = createOpenAICompatible({
  name: "model",
  baseURL: ${JSON.stringify(choice.modelUrl)},
  apiKey: process.env.OPENAI_API_KEY,
  includeUsage: true,
})(${JSON.stringify(choice.model)});`,
      ]
    : [
        'import { scriptedModel } from "sidecall/testing";',
        `// A stand-in. Replace it with a model from any AI SDK provider package, such as openai("…").
const model = scriptedModel(["Sidecall works. For real answers, choose a model in \`${defaultConfig}\`."]);`,
      ];
  return `import { authenticateKeys, defineAgent } from "sidecall/server";
${imported}

${model}

/** @type {import("sidecall/server").SidecallOptions} */
export default {
  agents: {
    assistant: defineAgent({
      model,
      instructions: "You help the visitors of this site. Be brief.",
      // Declare a tool here, with defineTool from "sidecall", and give its code to Sidecall.registerTool in the page.
      tools: [],
      // To let visitors send files, uncomment this, and take data-attachments="false" off the tag.
      // attachments: ["image", "pdf", "text"],
    }),
  },
  authenticate: authenticateKeys(),${prefix && `\n  prefix: ${JSON.stringify(prefix)},`}
};
`;
}
