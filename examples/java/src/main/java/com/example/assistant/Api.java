package com.example.assistant;

import static io.grpc.Metadata.ASCII_STRING_MARSHALLER;
import static io.grpc.Status.Code.*;

import com.example.sidecall.v1.*;
import com.example.sidecall.v1.SessionServiceGrpc.SessionServiceBlockingStub;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.*;
import io.grpc.protobuf.StatusProto;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Reaches the server: deadlines, retries and typed errors. */
public final class Api {
  private static final Metadata.Key<String> RETRY_AFTER = Metadata.Key.of("retry-after", ASCII_STRING_MARSHALLER);
  private static final Set<Status.Code> REFUSALS =
      Set.of(INVALID_ARGUMENT, NOT_FOUND, ALREADY_EXISTS, FAILED_PRECONDITION, UNAUTHENTICATED, PERMISSION_DENIED);

  final SessionServiceBlockingStub stub;
  private volatile boolean hasAnswered;

  public Api(Channel channel) {
    stub = SessionServiceGrpc.newBlockingStub(channel);
  }

  /** Sends the very same request until it is answered or refused. Its id makes a repeat harmless. */
  <T> T call(Function<SessionServiceBlockingStub, T> rpc) {
    for (int failures = 1; ; failures++) {
      try {
        return answered(rpc.apply(stub.withDeadlineAfter(20, TimeUnit.SECONDS)));
      } catch (StatusRuntimeException error) {
        backOff(error, failures);
      }
    }
  }

  <T> T answered(T response) {
    hasAnswered = true;
    return response;
  }

  /** Throws a refusal. Anything else is a cut, and this waits until it is time to try again. */
  void backOff(StatusRuntimeException error, int failures) {
    var code = error.getStatus().getCode();
    var seconds = error.getTrailers() == null ? null : error.getTrailers().get(RETRY_AFTER);
    long askedMs = seconds != null && seconds.matches("\\d{1,9}") ? Long.parseLong(seconds) * 1000 : 0;
    boolean isWait = askedMs > 0 || reasonOf(error) != ErrorReason.ERROR_REASON_UNSPECIFIED;
    boolean isTooLarge = code == RESOURCE_EXHAUSTED && !isWait;
    if (REFUSALS.contains(code) || isTooLarge || code == UNIMPLEMENTED && !hasAnswered) throw error;
    pause(askedMs + (long) (Math.min(125 * Math.pow(2, failures), 10_000) * (0.5 + Math.random() / 2)));
  }

  static void pause(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException closed) {
      throw Status.CANCELLED.withCause(closed).asRuntimeException();
    }
  }

  /** The cause of a refusal whose code alone does not say what to do. */
  public static ErrorReason reasonOf(Throwable error) {
    var status = StatusProto.fromThrowable(error);
    for (int index = 0; status != null && index < status.getDetailsCount(); index++) {
      try {
        return status.getDetails(index).unpack(ErrorDetail.class).getReason();
      } catch (InvalidProtocolBufferException another) {
        // A detail of another type.
      }
    }
    return ErrorReason.ERROR_REASON_UNSPECIFIED;
  }
}
