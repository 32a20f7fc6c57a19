export type { Service, ServiceToolSpec, ServiceToolsOptions } from "./service-tools.js";
export { serviceTools } from "./service-tools.js";
