import type { Cause, NoticeItem, ToolCallItem, ToolCallStatus } from "../client/state.js";
import { englishFileProblems } from "../files/problems.js";
import { englishPage } from "../page/words.js";
import { bubbleStrings } from "./bubble-strings.js";

/** A sentence about a number, in each form that `Intl.PluralRules` names for the language, or in one for all. */
export type Plural = string | ({ other: string } & Partial<Record<Intl.LDMLPluralRule, string>>);

/** Every word that the overlay shows or speaks. "{}" stands for a name, a reason or a time. */
export const english = {
  /** The language of these words, for screen readers and for times. By default, the page's. */
  locale: undefined as string | undefined,

  ...bubbleStrings.en,
  close: "Close",
  reset: "New conversation",
  conversation: "Conversation",
  welcome: "How can I help?",
  loadOlder: "Show earlier messages",
  working: "Working",
  reconnecting: "Reconnecting…",
  offline: "You are offline.",

  message: "Message",
  placeholder: "Ask anything",
  send: "Send",
  stop: "Stop",
  notSent: "Not sent: {}",
  waiting: "{} This will be sent automatically.",
  paused: "Too many requests. This will be sent after {}.",
  sendAgain: "Send again",
  discard: "Discard",
  itemStatus: { queued: "Queued", withdrawn: "Not sent", interrupted: "Stopped" } as Partial<Record<string, string>>,

  cause: {
    unreachable: "The assistant cannot be reached.",
    unauthenticated: "You are signed out, or this chat is no longer available.",
    "rate-limited": "Too many requests. Try again after {}.",
    reloaded: "The page was reloaded.",
    expired: "It waited for more than ten minutes.",
    stopped: "You pressed Stop.",
    "user-changed": "Someone else has signed in.",
    busy: "Too many messages are waiting. Try again when the assistant has answered.",
    "too-long": "This is too long.",
    blocked: "This could not be accepted.",
    invalid: "This could not be used. Check it, and try again.",
    outdated: "This is no longer possible, because the conversation has changed.",
    forbidden: "You are not allowed to do this.",
    "server-error": "Something went wrong. Try again later.",
  } satisfies Record<Cause["kind"], string>,
  shortenBy: { one: "This is {} character too long.", other: "This is {} characters too long." } as Plural,
  noticeCause: {
    "too-long": "This is too much for the assistant to read at once. Try again with less.",
    filtered: "The assistant cannot go on with this, because of a content filter.",
    "partly-done": "The assistant was interrupted. Some of its work may have been done, so check before trying again.",
    "step-limit": "The assistant stopped, because this took too many steps.",
    "agent-gone": "This assistant is no longer available. Start a new conversation.",
    "files-lost": "The assistant made more files than can be kept.",
  } satisfies Record<NonNullable<NoticeItem["cause"]>, string>,
  /** In place of their names, in a notice that has none. */
  someFiles: "some of the files",
  busyUntil: "The assistant is busy. Try again after {}.",
  notice: {
    "run-failed": "The assistant could not answer.",
    "answer-cut": "The answer may be incomplete.",
    "attachment-unread": "The assistant cannot read {}, so it answered without.",
    "call-stands": "From an answer that was removed. It has not been undone.",
    "limit-reached": "The daily limit has been reached. Try again after {}.",
    "handoff-requested": "Waiting for a person to join.",
    "handoff-unanswered": "Nobody is available right now. The assistant can go on helping.",
    "handoff-cancelled": "No longer waiting for a person.",
    "operator-joined": "{} has joined the conversation.",
    "operator-left": "{} has left the conversation.",
  } satisfies Record<Exclude<NoticeItem["kind"], "call-ended" | undefined>, string>,

  childActivity: "Steps",
  fromChild: "From {}",

  thinking: "Thinking…",
  reasoning: "Reasoning",
  action: "You chose {}",
  errorId: "Reference: {}",
  unknownWidget: "This page cannot show {}.",
  brokenWidget: "{} could not be shown.",

  approve: "Approve",
  deny: "Deny",
  answering: "Your answer will be sent automatically.",
  input: "Input",
  result: "Result",
  reason: "Reason",
  unknownTool: "The assistant tried {}, which is not available here",
  unanswerable: "{} cannot be answered here",
  callStatus: {
    preparing: "Preparing {}…",
    "awaiting-approval": "{} needs your approval",
    requested: "Waiting for {}…",
    executing: "Running: {}…",
    succeeded: "Done: {}",
    failed: "Failed: {}",
    denied: "Not done: {}",
    cancelled: "Not done: {}",
    "timed-out": "Not done: {}",
    "outcome-unknown": "May or may not be done: {}",
  } satisfies Record<ToolCallStatus, string>,
  background: {
    cancel: "Cancel {}",
    cancelled: "Cancelled: {}",
    notUndone: "Anything that it had already done still stands.",
    reminder: "Reminder: {}",
    due: "Due {}",
    asking: "{} is waiting for your answer",
    cutOff: "{} was cut off while it waited for your answer",
  },
  /** The line under an ending. */
  callNote: {
    denied: "You declined.",
    deniedWith: "You declined: {}",
    deniedByApp: "The app declined.",
    cancelled: "It was stopped first.",
    "timed-out": "The time for it ran out.",
    "outcome-unknown": "It started, but never reported back. Check before trying again.",
    invalid: "The assistant's request could not be used.",
    edited: "With your changes.",
    granted: "You allowed this in advance.",
  },
  details: "Details",
  proposed: "As the assistant proposed it",
  yes: "Yes",
  no: "No",
  none: "(none)",
  addReason: "Add a reason",
  reasonHint: "Why not, or what to do instead",
  remember: {
    label: "Next time",
    once: "Ask each time",
    session: "Allow in this conversation",
    user: "Always allow",
    turn: "Allow the rest of this request",
  },
  grantCovers: "Only for: {}",
  grants: "Allowed without asking",
  grantScope: { session: "In this conversation", user: "In all conversations", turn: "For this request" },
  revoke: "Ask again",
  revokeFor: "Ask again before {}",
  waitingCalls: "Waiting for you: {}",
  approveAll: "Approve all",
  denyAll: "Deny all",
  foldedCalls: { one: "{} step done", other: "{} steps done" } as Plural,
  notRun: {
    "new-message": "{} has not run yet, because a new message came first",
    "page-moved": "{} has not run yet, because the page changed",
  } satisfies Record<NonNullable<ToolCallItem["cancelCause"]>, string>,

  askForPerson: "Talk to a person",
  waitingForPerson: "Waiting for a person…",
  stopWaiting: "Stop waiting",
  talkingTo: "You are talking to {}",

  page: englishPage,

  threads: "Conversations",
  today: "Today",
  yesterday: "Yesterday",
  unreadThread: "Unread",
  noThreads: "No conversations yet",
  searchThreads: "Search conversations",
  noMatches: "No conversation has these words",
  foundThreads: "Conversations found: {}",
  moreThreads: "Show more",
  untitled: "Untitled",
  threadWaits: "Waiting for you",
  rename: "Rename {}",
  deleteThread: "Delete {}",
  confirmDelete: "Delete “{}” for good?",
  deleteNow: "Delete",
  save: "Save",
  cancel: "Cancel",

  copy: "Copy",
  copyCode: "Copy code",
  source: "Source {}",
  footnote: "Note {}",
  copied: "Copied",
  edit: "Edit",
  regenerate: "Regenerate",
  /** What an edit or a regeneration will do. */
  removal: {
    answer: "The answer will be replaced.",
    messages: {
      one: "The answer and your next message will be removed.",
      other: "The answers and your next {} messages will be removed.",
    } as Plural,
    takenBack: "The assistant's changes to {} will be undone.",
    standing: "What was already done will not be undone: {}",
  },
  unqueue: "Remove from queue",
  rateUp: "Good answer",
  rateDown: "Bad answer",
  comment: "What was wrong?",
  jumpToEnd: "Go to the latest",
  broken: "This part of the chat could not be shown.",

  menu: {
    mentions: "Mentions",
    commands: "Commands",
    count: "Matches: {}. Choose with the arrow keys and Enter.",
    searching: "Searching…",
    none: "No matches",
    failed: "The search failed. Keep typing to try again.",
  },

  attach: "Attach files",
  drop: "Drop files here",
  imageLimit: "Images and PDFs up to {}.",
  textLimit: "Text up to {}.",
  uploading: "Uploading {}",
  removeFile: "Remove {}",
  fileTooLarge: "A file can be at most {}.",
  filesTooLarge: "Together, the files can be at most {}.",
  textsTooLarge: "Together, the text files can be at most {}.",
  tooManyFiles: "A message can have at most {} files.",
  fileProblem: englishFileProblems,
  fileMayBeLocked: "This PDF is protected. If it needs a password to open, attach a copy without the password.",

  asks: "{} asks",
  optional: "(optional)",
  choose: "Choose…",
  submit: "Submit",
  decline: "Decline",
  visit: "Open {}",
  visited: "Done",
  lookAlike: "This address has unusual letters, and may imitate another site.",
  invalidField: "{} is not valid.",
  /** Under a field of a form. */
  field: {
    required: "This is required.",
    min: "Enter {} or more.",
    max: "Enter {} or less.",
    integer: "Enter a whole number.",
    minLength: { one: "Enter at least {} character.", other: "Enter at least {} characters." } as Plural,
    email: "Enter an email address.",
    url: "Enter a web address, starting with https://.",
  },
  answered: "You answered {}",
  declined: "You declined {}",
  unanswered: "{} got no answer",

  stateCall: {
    editing: "Editing {}…",
    session: "Edited {}",
    user: "Saved in {}, for all your conversations",
    undone: "Undone: the change to {}",
  },
  undo: "Undo",
  undoFor: "Undo the change to {}",
  memories: "What the assistant remembers",
  forget: "Clear",
  forgetFor: "Clear {}",
  confirmForget: "Clear {}? This cannot be undone.",
};

export type Strings = typeof english;

/** Any of the strings. The rest stay in the chat's language. */
export type StringsOverride = { [Key in keyof Strings]?: Partial<Strings[Key]> };

export function isPlural(words: unknown): boolean {
  return typeof Object(words).other === "string";
}

/** Puts a number in the form of a sentence that it needs. */
export function fillCount({ locale }: Strings, plural: Plural, count: number): string {
  const sentence =
    typeof plural === "string" ? plural : (plural[new Intl.PluralRules(locale).select(count)] ?? plural.other);
  return fill(sentence, count.toLocaleString(locale));
}

/** A failure in the reader's language. It is not given the error's message, which is for developers. */
export function errorSentence(strings: Strings, cause: Cause | undefined): string {
  const { kind = "server-error", userMessage, excessLength, retryTime, errorId } = cause ?? {};
  if (userMessage) return userMessage;
  if (excessLength) return fillCount(strings, strings.shortenBy, excessLength);
  const sentence = fillTime(strings, strings.cause[kind], retryTime);
  return errorId ? `${sentence} ${fill(strings.errorId, errorId)}` : sentence;
}

/** Puts names in a sentence, as "a, b and c". */
export function fillList({ locale }: Strings, sentence: string, names: readonly string[]): string {
  return fill(sentence, new Intl.ListFormat(locale).format(names));
}

/** Gives a time on the clock, which stays true for as long as it is on the screen, as "in a minute" would not. */
export function fillTime({ locale }: Strings, sentence: string, time: number | undefined): string {
  if (!time) return sentence;
  const isNear = Math.abs(time - Date.now()) < 3_600_000;
  const style = isNear ? ({ timeStyle: "medium" } as const) : ({ dateStyle: "medium", timeStyle: "short" } as const);
  return fill(sentence, new Date(time).toLocaleString(locale, style));
}

/** Puts a name in a sentence. */
export function fill(sentence: string, name: string): string {
  return sentence.split("{}").join(name);
}
