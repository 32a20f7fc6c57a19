import * as methods from "../../../gen/ts/sidecall/v1/session_service_light.js";
import { createLightStub } from "../../../sdk/light/stub.js";
import { adapt } from "./adapt.js";

await adapt((_, baseUrl) => createLightStub(methods, baseUrl));
