// Connect's codes, each checked against its enum. A bundler writes these in as numbers, where it must keep an enum whole.
import type { Code } from "@connectrpc/connect";

export const Canceled: Code = 1 satisfies Code.Canceled;
export const Unknown: Code = 2 satisfies Code.Unknown;
export const InvalidArgument: Code = 3 satisfies Code.InvalidArgument;
export const DeadlineExceeded: Code = 4 satisfies Code.DeadlineExceeded;
export const NotFound: Code = 5 satisfies Code.NotFound;
export const AlreadyExists: Code = 6 satisfies Code.AlreadyExists;
export const PermissionDenied: Code = 7 satisfies Code.PermissionDenied;
export const ResourceExhausted: Code = 8 satisfies Code.ResourceExhausted;
export const FailedPrecondition: Code = 9 satisfies Code.FailedPrecondition;
export const Aborted: Code = 10 satisfies Code.Aborted;
export const Unimplemented: Code = 12 satisfies Code.Unimplemented;
export const Internal: Code = 13 satisfies Code.Internal;
export const Unavailable: Code = 14 satisfies Code.Unavailable;
export const Unauthenticated: Code = 16 satisfies Code.Unauthenticated;
