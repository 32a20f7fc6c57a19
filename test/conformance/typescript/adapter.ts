import { adapt } from "./adapt.js";

await adapt((stub) => stub);
