package com.example.assistant;

import com.example.sidecall.v1.*;
import io.grpc.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/** Follows one session, and holds its items and its run. */
final class Timeline {
  private final Map<Integer, Item> items = new HashMap<>();
  private final Consumer<Event> listener;
  volatile Run run = Run.getDefaultInstance();
  private int cursor, mark;

  Timeline(Consumer<Event> listener) {
    this.listener = listener;
  }

  /** Returns only by throwing the server's refusal. */
  void follow(Api api, String sessionId, ScheduledExecutorService timer) {
    for (int failures = 1; ; failures++) {
      var request = SubscribeRequest.newBuilder().setSessionId(sessionId).setCursor(cursor).setMark(mark).build();
      var stream = Context.current().withCancellation();
      var outer = stream.attach();
      // A heartbeat comes every 15 s, so a stream that has missed two is dead.
      var watchdog = timer.schedule(stream::close, 35, TimeUnit.SECONDS);
      try {
        for (var updates = api.stub.subscribe(request); updates.hasNext(); failures = 1) {
          watchdog.cancel(false);
          apply(api.answered(updates.next()));
          watchdog = timer.schedule(stream::close, 35, TimeUnit.SECONDS);
        }
        throw Status.UNAVAILABLE.withDescription("the stream ended, as each does").asRuntimeException();
      } catch (StatusRuntimeException error) {
        api.backOff(error, failures);
      } finally {
        watchdog.cancel(false);
        stream.detachAndCancel(outer, null);
      }
    }
  }

  private synchronized void apply(Update update) {
    if (!update.hasSnapshot() && update.getCursor() <= cursor) return;
    cursor = update.getCursor();
    if (update.getMark() != 0) mark = update.getMark();
    if (update.hasSnapshot()) {
      var gone = new HashSet<>(items.keySet());
      update.getSnapshot().getItemsList().forEach(item -> gone.remove(item.getId()));
      apply(Event.newBuilder().setRemoval(ItemRemoval.newBuilder().addAllItemIds(gone)).build());
      apply(Event.newBuilder().setRun(update.getSnapshot().getRun()).build());
      update.getSnapshot().getItemsList().forEach(this::put);
    }
    update.getEventsList().forEach(this::apply);
    notifyAll();
  }

  private void apply(Event event) {
    var item = items.containsKey(event.getItemId()) ? items.get(event.getItemId()).toBuilder() : null;
    if (event.hasItem()) put(event.getItem());
    if (event.hasEnd() && item != null) put(item.setState(event.getEnd()).build());
    if (event.hasDelta() && item != null) put(appended(item, event.getDelta()).build());
    if (event.hasRun()) run = event.getRun();
    if (event.hasRemoval()) items.keySet().removeAll(event.getRemoval().getItemIdsList());
    if (event.hasRun() || event.hasRemoval()) listener.accept(event);
  }

  private static Item.Builder appended(Item.Builder item, String text) {
    if (item.hasMessage()) item.getMessageBuilder().setText(item.getMessage().getText() + text);
    if (item.hasReasoning()) item.getReasoningBuilder().setText(item.getReasoning().getText() + text);
    if (item.hasToolCall()) item.getToolCallBuilder().setInputJson(item.getToolCall().getInputJson() + text);
    if (item.hasWidget()) item.getWidgetBuilder().setPropsJson(item.getWidget().getPropsJson() + text);
    return item;
  }

  private void put(Item item) {
    if (!item.equals(items.put(item.getId(), item))) listener.accept(Event.newBuilder().setItem(item).build());
  }

  /** Waits for the work, unless the call ends first. Until the claim's cursor, the timeline cannot tell. */
  synchronized boolean outlasts(CompletableFuture<?> work, int itemId, int claimCursor) throws InterruptedException {
    work.whenCompleteAsync((result, error) -> wake());
    while (!work.isDone()) {
      var state = items.getOrDefault(itemId, Item.getDefaultInstance()).getToolCall().getState();
      if (cursor >= claimCursor && state != ToolCallState.TOOL_CALL_STATE_EXECUTING) return false;
      wait();
    }
    return true;
  }

  private synchronized void wake() {
    notifyAll();
  }
}
