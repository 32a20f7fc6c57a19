// All that keeps a shared state in step, loaded at the first use of one.
export { syncState } from "../state/sync.js";
