import { fileURLToPath } from "node:url";
import { agUi } from "sidecall/ag-ui";
import sirv from "sirv";
import { authenticateAnyone } from "../demo/authenticate.js";
import { createDownloads } from "../demo/downloads.js";
import { chosenModel, type Demo, type DemoOptions } from "../demo/options.js";
import { openRecords } from "../demo/records.js";
import { createShopAgent } from "./agent.js";
import { createFitter } from "./fitter.js";
import { productCarousel } from "./generated/welt/v1/assistant_sidecall.js";
import { fitterScript, shopScript } from "./script.js";

export function createDemo(options: DemoOptions = {}): Demo {
  const model = chosenModel(options);
  const records = openRecords(options.dataFile);
  const downloads = createDownloads(records);
  const pages = sirv(fileURLToPath(new URL("public", import.meta.url)), { etag: true, maxAge: 0 });
  return {
    options: {
      agents: { shop: createShopAgent(model ?? shopScript, records), fitter: createFitter(model ?? fitterScript) },
      authenticate: authenticateAnyone("shop"),
      adapters: [agUi({ widgets: [productCarousel] })],
    },
    site: (request, response) => downloads.serve(request, response, () => pages(request, response)),
  };
}
