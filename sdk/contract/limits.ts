// What the server refuses. Clients read these too, to name the cause without a wasted upload.
// Each is a constant of its own, so that a bundle has only those that it reads.

/** A request's body, once decompressed. */
export const requestBytes = 2 * 1024 * 1024;
/** The fields and list items in a request's body. */
export const requestFields = 20_000;
/** A response or one message of a stream, as gRPC clients take by default. Only a whole file may be more. */
export const responseBytes = 4 * 1024 * 1024;
export const messageBytes = 128 * 1024;
/** A message's metadata, as JSON. */
export const metadataBytes = 4 * 1024;
export const messageMentions = 20;
/** All the mentions of one message. */
export const mentionsBytes = 8 * 1024;
/** A tool's result, or an action's payload. */
export const resultBytes = 256 * 1024;
/** A tool's error message, or the reason for a refusal. */
export const reasonBytes = 8 * 1024;
/** All that one model step writes, or all that one backend widget is given. */
export const outputBytes = 4 * 1024 * 1024;
/** The input of one call. A page must get it in one message, with the result. */
export const inputBytes = 1024 * 1024;
/** The largest input that a person can edit before they approve. */
export const editableInputBytes = 256 * 1024;
/** A user's grants, and each session's. */
export const grants = 100;
/** Messages, calls and widgets in one model step. */
export const stepItems = 256;
export const jsonDepth = 64;
export const manifestTools = 256;
export const manifestBytes = 256 * 1024;
/** Tools that a page declares by itself. */
export const pageTools = 32;
/** The names, values and brackets in all of their schemas. */
export const pageSchemaFields = 12_000;
export const queuedMessages = 20;
/** The background calls that one session has open, reminders included. */
export const backgroundCalls = 50;
/** The reminders that one session has open. */
export const reminders = 20;
/** The subagents that one session has at work, and how many sessions may be below a user's own. */
export const subagents = 8;
export const subagentDepth = 2;
export const scheduledPosts = 20;
/** All of a session's scheduled posts. */
export const scheduledBytes = 512 * 1024;
/** How far ahead a reminder, a scheduled post or a deferred call's deadline may be. */
export const scheduleDays = 366;
export const scheduleMs = scheduleDays * 24 * 60 * 60_000;
/** Runs in a row that no person and no app began. */
export const unpromptedRuns = 5;
/** The commands that one Stop can withdraw. */
export const withdrawnRequests = 64;
/** All of a page's context, names and values. */
export const contextBytes = 16 * 1024;
export const contextEntries = 32;
/** An image or a PDF. */
export const attachmentBytes = 10 * 1024 * 1024;
/** A photo, or a Word or Excel file, which the page makes smaller before it uploads it. */
export const originalFileBytes = 50 * 1024 * 1024;
/** The longer side of an image that a page uploads. Providers scale down, or refuse, what is much larger. */
export const imagePixels = 2000;
/** What a Word or Excel file may unpack to: characters of XML, parts, and cells from A1 to each sheet's last. */
export const officeXmlLength = 16 * 1024 * 1024;
export const officeParts = 5000;
export const spreadsheetCells = 2_000_000;
/** A file that is uploaded in parts. */
export const attachmentPartBytes = 1024 * 1024;
export const attachmentParts = 64;
/** The text files of one message, as UTF-8. The model reads all of it. */
export const textAttachmentBytes = 256 * 1024;
export const messageAttachments = 10;
/** All the files of one message, and of one prompt. Providers refuse much more, once it is in base64. */
export const messageAttachmentBytes = 15 * 1024 * 1024;
/** A title, a file's name or a user's id. */
export const nameBytes = 512;
/** The value of one shared state, as JSON. */
export const stateBytes = 128 * 1024;
export const agentStates = 8;
/** The edits in one write to a state. */
export const stateEdits = 256;
