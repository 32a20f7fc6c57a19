/** The command line was wrong, so the help is shown and the exit code is 2. */
export class UsageError extends Error {}
