package com.example.assistant;

import static com.example.sidecall.v1.ToolCallState.TOOL_CALL_STATE_AWAITING_APPROVAL;

import com.example.sidecall.v1.*;
import io.grpc.*;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;

public final class Main {
  public static void main(String[] args) throws InterruptedException {
    var channel = Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create()).build();
    Chat.Handler addToCart = call -> {
      System.out.println("Adding " + call.getInputJson());
      return "{\"added\": 1}";
    };
    var events = new LinkedBlockingQueue<Event>();
    try (var chat = new Chat(new Api(channel), "", Map.of("cart.add", addToCart), events::add)) {
      for (var text : new String[] {"add boots to cart", "cancel my order"}) {
        chat.send(text).join();
        for (var item = Item.getDefaultInstance(); !isAnswer(item); ) {
          item = events.take().getItem();
          if (item.getToolCall().getState() == TOOL_CALL_STATE_AWAITING_APPROVAL) {
            System.out.println("Approving " + item.getToolCall().getName());
            chat.decide(item.getToolCall().getCallId(), true, "").join();
          }
          if (isAnswer(item)) System.out.println(item.getMessage().getText());
        }
      }
    } finally {
      channel.shutdownNow();
    }
  }

  private static boolean isAnswer(Item item) {
    return item.getMessage().getRole() == Role.ROLE_ASSISTANT && item.getState() == ItemState.ITEM_STATE_COMPLETE;
  }
}
