package com.example.assistant;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.sidecall.conformance.v1.*;
import com.example.sidecall.v1.*;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.util.JsonFormat;
import io.grpc.*;
import io.grpc.stub.MetadataUtils;
import java.io.*;
import java.net.URI;
import java.util.*;
import java.util.concurrent.CompletableFuture;

/** Drives the client for `sidecall conformance`: a Command on each line of stdin, and Reports on stdout. */
public final class Adapter {
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);
  private static Chat chat;

  public static void main(String[] args) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      var command = Command.newBuilder();
      JsonFormat.parser().merge(line, command);
      perform(command.build()).whenComplete((nothing, error) -> {
        var done = Done.newBuilder().setId(command.getId());
        if (error != null) done.setErrorCode(codeOf(error));
        if (error != null && Api.reasonOf(error) != ErrorReason.UNRECOGNIZED) done.setErrorReason(Api.reasonOf(error));
        report(Report.newBuilder().setDone(done));
      });
    }
    System.exit(0);
  }

  private static CompletableFuture<Void> perform(Command command) {
    var decide = command.getDecide();
    return switch (command.getKindCase()) {
      case OPEN -> open(command.getOpen());
      case SEND -> chat.send(command.getSend());
      case DECIDE -> chat.decide(decide.getCallId(), decide.getApproved(), decide.getReason());
      case ANSWER -> chat.answer(command.getAnswer().getCallId(), jsonOf(command.getAnswer().getResult()));
      case STOP -> chat.stop();
      default -> throw new IllegalArgumentException("Unknown command: " + command);
    };
  }

  private static CompletableFuture<Void> open(Open open) {
    var headers = new Metadata();
    headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), open.getAuthorization());
    var channel = Grpc.newChannelBuilder(URI.create(open.getBaseUrl()).getAuthority(), InsecureChannelCredentials.create())
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers)).build();
    var handlers = new HashMap<String, Chat.Handler>();
    for (var name : List.of("echo", "guarded", "fail", "flood", "hang")) handlers.put(name, Adapter::handle);
    chat = new Chat(new Api(channel), open.getSessionId(), handlers, event -> report(Report.newBuilder().setEvent(event)));
    chat.following.whenComplete((nothing, error) -> report(Report.newBuilder().setFollowError(codeOf(error))));
    return CompletableFuture.completedFuture(null);
  }

  private static String handle(ToolCall call) throws Exception {
    var input = Payload.newBuilder();
    JsonFormat.parser().merge(call.getInputJson(), input);
    var run = HandlerRun.newBuilder().setCallId(call.getCallId()).setInput(input);
    report(Report.newBuilder().setHandlerStarted(run));
    if (call.getName().equals("fail")) throw new IllegalStateException(input.getText());
    if (call.getName().equals("flood")) input.setText(input.getText().repeat(3_000_000));
    try {
      if (call.getName().equals("hang")) Thread.sleep(Long.MAX_VALUE);
    } catch (InterruptedException aborted) {
      report(Report.newBuilder().setHandlerAborted(run));
    }
    return jsonOf(input);
  }

  private static String codeOf(Throwable error) {
    return Status.fromThrowable(error).getCode().name().toLowerCase(Locale.ROOT).replace("cancelled", "canceled");
  }

  private static void report(Report.Builder report) {
    OUT.println(jsonOf(report));
  }

  private static String jsonOf(MessageOrBuilder message) {
    try {
      return JsonFormat.printer().omittingInsignificantWhitespace().print(message);
    } catch (InvalidProtocolBufferException error) {
      throw new IllegalStateException(error);
    }
  }
}
