import * as methods from "../../../gen/ts/sidecall/v1/session_service_light.js";
import { createBinaryStub } from "../../../sdk/light/binary.js";
import { createLightStub } from "../../../sdk/light/stub.js";
import { adapt } from "./adapt.js";

await adapt((_, baseUrl, isBinary) => (isBinary ? createBinaryStub(baseUrl) : createLightStub(methods, baseUrl)));
