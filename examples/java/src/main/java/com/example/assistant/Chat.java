package com.example.assistant;

import static com.example.sidecall.v1.ToolCallState.TOOL_CALL_STATE_REQUESTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.allOf;

import com.example.sidecall.v1.*;
import io.grpc.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Consumer;

/** One conversation. A command's future ends once the server has stored or refused it. */
public final class Chat implements AutoCloseable {
  /** Gives the result as JSON. Its thread is interrupted if the call ends first. */
  public interface Handler {
    String run(ToolCall call) throws Exception;
  }

  /** Fails if the server refuses to let this client follow the session. */
  public final CompletableFuture<Void> following;

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final String clientId = newId(), sessionKey = newId();
  private final CompletableFuture<String> sessionId = new CompletableFuture<>();
  private final Deque<String> sent = new ArrayDeque<>();
  private final Api api;
  private final Map<String, Handler> handlers;
  private final Timeline timeline;
  private volatile String userTag = "";
  // Each ends once those commands have, whatever came of them.
  private volatile CompletableFuture<Void> everything = allOf(), decisions = allOf(), stops = allOf();

  /** With an empty id, the first message begins a session. The listener gets each changed item, removal and run. */
  public Chat(Api api, String id, Map<String, Handler> handlers, Consumer<Event> listener) {
    this.api = api;
    this.handlers = handlers;
    timeline = new Timeline(listener.andThen(event -> offer(event.getItem())));
    following = sessionId.thenAcceptAsync(known -> timeline.follow(api, known, timer), threads);
    if (!id.isEmpty()) sessionId.complete(id);
  }

  public synchronized CompletableFuture<Void> send(String text) {
    var request = SendMessageRequest.newBuilder().setText(text).setRequestId(newId()).setClientId(clientId);
    sent.add(request.getRequestId());
    if (sent.size() > 64) sent.remove();
    return after(everything, () -> {
      // Without the tag, a retry could begin the session for whoever has signed in since.
      if (userTag.isEmpty()) userTag = api.call(rpc -> rpc.getUser(GetUserRequest.getDefaultInstance())).getUserTag();
      request.setSessionId(id()).setSessionKey(sessionKey).setUserTag(userTag);
      sessionId.complete(api.call(rpc -> rpc.sendMessage(request.build())).getSessionId());
    });
  }

  public CompletableFuture<Void> decide(String callId, boolean approved, String reason) {
    var request = DecideApprovalRequest.newBuilder().setCallId(callId).setApproved(approved).setReason(reason)
        .setSessionId(id()).setRequestId(newId()).setClientId(clientId).build();
    return decision(() -> api.call(rpc -> rpc.decideApproval(request)));
  }

  public CompletableFuture<Void> answer(String callId, String json) {
    return decision(() -> submit(resultFor(callId).setJson(json)));
  }

  /** Names the turn that the user saw and the messages that they wrote, so it does no harm if it arrives late. */
  public synchronized CompletableFuture<Void> stop() {
    var request = StopRunRequest.newBuilder().setTurnId(timeline.run.getTurnId()).addAllWithdrawnRequestIds(sent)
        .setSessionId(id()).setSessionKey(sessionKey).setUserTag(userTag).setRequestId(newId()).build();
    var stopping = after(allOf(), () -> api.call(rpc -> rpc.stopRun(request)));
    stops = both(stops, stopping);
    decisions = both(decisions, stopping);
    return stopping;
  }

  private synchronized CompletableFuture<Void> decision(Runnable command) {
    var deciding = after(decisions, command);
    decisions = both(decisions, deciding);
    return deciding;
  }

  private synchronized CompletableFuture<Void> after(CompletableFuture<Void> earlier, Runnable command) {
    var sending = earlier.thenRunAsync(command, threads);
    everything = both(everything, sending);
    return sending;
  }

  private static CompletableFuture<Void> both(CompletableFuture<Void> one, CompletableFuture<Void> other) {
    return allOf(one, other).exceptionally(refusal -> null);
  }

  private void offer(Item item) {
    var call = item.getToolCall();
    if (call.getState() != TOOL_CALL_STATE_REQUESTED || call.getMode() != ToolMode.TOOL_MODE_FRONTEND) return;
    // A refusal ends the task quietly: the call is another client's, or is over.
    threads.submit(() -> {
      if (!call.getScope().isEmpty()) decline(call);
      else if (handlers.containsKey(call.getName())) run(item.getId(), call);
      return null;
    });
  }

  /** This client has no scope, so the call is a page's. If no page takes it, the model is told. */
  private void decline(ToolCall call) {
    Api.pause(3_000);
    if (isOurs()) after(allOf(), () -> submit(resultFor(call.getCallId()).setPageMoved(true)));
  }

  private void run(int itemId, ToolCall call) throws InterruptedException {
    if (!isOurs()) Api.pause(2_000);
    var earlierStops = stops;
    earlierStops.join();
    var claim = ClaimToolCallRequest.newBuilder().setSessionId(id()).setCallId(call.getCallId()).setClaimId(newId());
    int cursor = api.call(rpc -> rpc.claimToolCall(claim.build())).getCursor();
    if (stops != earlierStops) {
      var release = ReleaseToolCallRequest.newBuilder().setSessionId(id()).setCallId(call.getCallId());
      api.call(rpc -> rpc.releaseToolCall(release.setClaimId(claim.getClaimId()).build()));
      return;
    }
    var result = resultFor(call.getCallId()).setClaimId(claim.getClaimId());
    var work = new CompletableFuture<>();
    var thread = threads.submit(() -> work.complete(handled(call, result)));
    if (timeline.outlasts(work, itemId, cursor)) after(allOf(), () -> deliver(result));
    else thread.cancel(true);
  }

  private SubmitToolResultRequest.Builder handled(ToolCall call, SubmitToolResultRequest.Builder result) {
    try {
      var json = handlers.get(call.getName()).run(call);
      if (json.getBytes(UTF_8).length <= 256 * 1024) return result.setJson(json);
      return result.setErrorMessage("The tool ran, but its result is too large.");
    } catch (Throwable error) {
      return result.setErrorMessage(String.format("%.2000s", error));
    }
  }

  private void deliver(SubmitToolResultRequest.Builder result) {
    try {
      submit(result);
    } catch (StatusRuntimeException error) {
      var code = error.getStatus().getCode();
      if (code != Status.Code.INVALID_ARGUMENT && code != Status.Code.RESOURCE_EXHAUSTED) throw error;
      submit(result.setErrorMessage("The tool ran, but its result was refused: " + error.getMessage()));
    }
  }

  private SubmitToolResultRequest.Builder resultFor(String callId) {
    return SubmitToolResultRequest.newBuilder().setSessionId(id()).setCallId(callId).setRequestId(newId());
  }

  private void submit(SubmitToolResultRequest.Builder result) {
    api.call(rpc -> rpc.submitToolResult(result.setClientId(clientId).build()));
  }

  private boolean isOurs() {
    return timeline.run.getClientId().equals(clientId);
  }

  /** Empty until the first message is stored. */
  public String id() {
    return sessionId.getNow("");
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }

  /** Stops following, and gives up what is unsent. The run goes on. */
  @Override
  public void close() {
    threads.shutdownNow();
    timer.shutdownNow();
  }
}
