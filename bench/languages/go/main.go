// Asks the server at the first argument each of the other arguments at once. Prints the answers and its CPU time.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"sync"
	"syscall"

	sidecall "github.com/sidecall/sidecall/sdk/go"
)

func main() {
	headers := func(context.Context) (http.Header, error) { return http.Header{"Authorization": {"Bearer go"}}, nil }
	client := sidecall.NewClient(os.Args[1], sidecall.Config{TextDeltas: true, Headers: headers})
	answers := make([]string, len(os.Args[2:]))
	before := cpuMicroseconds()
	var group sync.WaitGroup
	for index, question := range os.Args[2:] {
		group.Add(1)
		go func() {
			defer group.Done()
			session := client.NewSession("bench")
			check(session.Send(context.Background(), question))
			for event, err := range session.Events(context.Background()) {
				check(err)
				answers[index] += event.GetDelta()
			}
		}()
	}
	group.Wait()
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{"answers": answers, "cpu": cpuMicroseconds() - before}))
}

func cpuMicroseconds() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1000
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
