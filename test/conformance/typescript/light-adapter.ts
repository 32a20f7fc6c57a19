import { createLightLink } from "../../../sdk/light/stub.js";
import { adapt } from "./adapt.js";

await adapt((_, baseUrl) => createLightLink(baseUrl));
