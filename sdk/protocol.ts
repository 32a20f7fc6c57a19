// The generated protocol, for clients of your own: createClient(SessionService, transport).
export * from "../gen/ts/sidecall/admin/v1/event_service_pb.js";
export * from "../gen/ts/sidecall/admin/v1/handoff_service_pb.js";
export * from "../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
export * from "../gen/ts/sidecall/admin/v1/key_service_pb.js";
export * from "../gen/ts/sidecall/admin/v1/recap_pb.js";
export * from "../gen/ts/sidecall/admin/v1/record_pb.js";
export * from "../gen/ts/sidecall/admin/v1/session_event_pb.js";
export * from "../gen/ts/sidecall/admin/v1/user_service_pb.js";
export * from "../gen/ts/sidecall/v1/approval_pb.js";
export * from "../gen/ts/sidecall/v1/error_pb.js";
export * from "../gen/ts/sidecall/v1/event_pb.js";
export * from "../gen/ts/sidecall/v1/handoff_pb.js";
export * from "../gen/ts/sidecall/v1/options_pb.js";
export * from "../gen/ts/sidecall/v1/session_pb.js";
export * from "../gen/ts/sidecall/v1/session_service_pb.js";
export * from "../gen/ts/sidecall/v1/state_pb.js";
export * from "../gen/ts/sidecall/v1/timeline_pb.js";
export * from "../gen/ts/sidecall/v1/tool_pb.js";
export * from "../gen/ts/sidecall/v1/unread_pb.js";
export * from "../gen/ts/sidecall/v1/widget_pb.js";
// For showing and saving events: the fold into items, the items that the overlay's components draw, and an export's text.
export { createView as createItemView } from "./client/view.js";
export { textFromExportLine } from "./printable.js";
export { applyEvents, type Timeline } from "./timeline/reducer.js";
