package main

import (
	"context"
	"fmt"
	"log"
	"os"

	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
	sidecall "github.com/sidecall/sidecall/sdk/go"
)

func main() {
	add := sidecall.Frontend("cart.add", func(_ context.Context, input struct{ SKU string }) (string, error) {
		fmt.Println("Adding", input.SKU)
		return "added", nil
	})
	ctx := context.Background()
	session := sidecall.NewClient(os.Args[1], sidecall.Config{Tools: []sidecall.Tool{add}}).NewSession("shop")
	for _, text := range []string{"add boots to cart", "cancel my order"} {
		check(session.Send(ctx, text))
		for event, err := range session.Events(ctx) {
			check(err)
			if call := event.GetItem().GetToolCall(); call.GetState() == pb.ToolCallState_TOOL_CALL_STATE_AWAITING_APPROVAL {
				fmt.Println("Approving", call.Name)
				check(session.Approve(ctx, call.CallId))
			} else if message := event.GetItem().GetMessage(); message.GetRole() == pb.Role_ROLE_ASSISTANT {
				fmt.Println(message.Text)
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
