package com.example.assistant;

import static io.grpc.Metadata.ASCII_STRING_MARSHALLER;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.sidecall.v1.*;
import io.grpc.*;
import io.grpc.stub.MetadataUtils;
import java.net.URLEncoder;

/** Finishes a deferred call, as a queue's worker would. The job is in the environment. */
public final class Worker {
  public static void main(String[] args) {
    var job = System.getenv();
    var user = URLEncoder.encode(job.get("USER_ID"), UTF_8).replace("+", "%20");
    var headers = new Metadata();
    headers.put(Metadata.Key.of("authorization", ASCII_STRING_MARSHALLER), "Bearer " + job.get("SECRET_KEY"));
    headers.put(Metadata.Key.of("sidecall-user", ASCII_STRING_MARSHALLER), user);
    var channel = Grpc.newChannelBuilder(job.get("GRPC_ADDRESS"), InsecureChannelCredentials.create())
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
        .build();
    var api = new Api(channel);
    var progress = ReportProgressRequest.newBuilder().setSessionId(job.get("SESSION_ID")).setCallId(job.get("CALL_ID"));
    var result = SettleCallRequest.newBuilder().setSessionId(job.get("SESSION_ID")).setCallId(job.get("CALL_ID"));
    try {
      api.call(stub -> stub.reportProgress(progress.setShare(0.4).setText("Lighting").build()));
      api.call(stub -> stub.settleCall(result.setJson("{\"url\": \"/boots.mp4\"}").build()));
    } catch (StatusRuntimeException error) {
      // The call has been settled or cancelled, or is past its deadline, so there is no more to do.
      if (error.getStatus().getCode() != Status.Code.ALREADY_EXISTS) throw error;
    } finally {
      channel.shutdownNow();
    }
  }
}
