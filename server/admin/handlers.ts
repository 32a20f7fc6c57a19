// What the admin services do. `routes.ts` loads this at the first call with a management token.
export { listAgents } from "./agents.js";
export { listEvents } from "./event-service.js";
export { handBack, listHandoffs, renewHold, reply, takeOver } from "./handoff-service.js";
export { createKey, getOwnKey, listKeys, revokeKey } from "./key-service.js";
export { getActivity } from "./periods.js";
export { getPrompt } from "./prompt.js";
export { exportSession, findSessions, watchSession } from "./sessions.js";
export { deleteUser, exportUser } from "./user-service.js";
