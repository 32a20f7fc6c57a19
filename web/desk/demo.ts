import { fileURLToPath } from "node:url";
import sirv from "sirv";
import { authenticateAnyone } from "../demo/authenticate.js";
import { createDownloads } from "../demo/downloads.js";
import { chosenModel, type Demo, type DemoOptions } from "../demo/options.js";
import { openRecords } from "../demo/records.js";
import { createDeskAgents } from "./agents.js";
import { serveDesk } from "./api.js";
import { runCarrier } from "./carrier.js";
import { createDesks } from "./desks.js";
import { billingScript, deskScript } from "./script.js";

export function createDemo(options: DemoOptions = {}): Demo {
  const model = chosenModel(options);
  const records = openRecords(options.dataFile);
  const desks = createDesks(records);
  const downloads = createDownloads(records);
  const pages = sirv(fileURLToPath(new URL("public", import.meta.url)), { etag: true, maxAge: 0, single: true });
  return {
    options: {
      agents: createDeskAgents({ desk: model ?? deskScript, billing: model ?? billingScript }, records),
      authenticate: authenticateAnyone("desk"),
    },
    site(request, response) {
      if (request.url === "/api/desk") void serveDesk(desks, request, response);
      else downloads.serve(request, response, () => pages(request, response));
    },
    start: (sidecall) => void runCarrier(sidecall, records("traces")),
  };
}
