// Package sidecall talks to a Sidecall assistant: it sends messages, follows the answers and runs tools.
package sidecall

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
	"github.com/sidecall/sidecall/gen/go/sidecall/v1/sidecallv1connect"
)

// Config sets up a [Client]. Every field is optional.
type Config struct {
	// Tools are the frontend and human tools that the model is offered.
	Tools []Tool
	// Widgets names the widgets that the model may show.
	Widgets []string
	// TextDeltas adds the assistant's text to a session's events as it is written.
	TextDeltas bool
	// Headers is called for every request, retries too, so it can renew credentials.
	// Its error or panic ends the command or the loop, wrapped in a *connect.Error with the code Unauthenticated.
	Headers func(context.Context) (http.Header, error)
	// HTTPClient defaults to [http.DefaultClient]. For gRPC, it must speak HTTP/2.
	HTTPClient connect.HTTPClient
}

// A Client reaches one server. It is safe for concurrent use, and needs no closing.
type Client struct {
	// Stub is the generated client, with the headers but no retries, for the RPCs that [Session] lacks.
	Stub sidecallv1connect.SessionServiceClient

	id         string
	manifest   *sidecallv1.Manifest
	handlers   map[string]handler
	textDeltas bool

	firstUpdate time.Duration // The server answers at once, so a longer wait means a proxy that buffers.
	silence     time.Duration // Two missed heartbeats.
	headStart   time.Duration // For the client that moved the run on, before others try to claim.
	scopeWait   time.Duration // For a page in the call's scope, before the model is told that it has moved.
}

// NewClient makes a client for the server at baseURL, which includes the server's prefix.
func NewClient(baseURL string, config Config, options ...connect.ClientOption) *Client {
	config.HTTPClient = cmp.Or[connect.HTTPClient](config.HTTPClient, http.DefaultClient)
	client := &Client{
		Stub:        sidecallv1connect.NewSessionServiceClient(headerSetter(config), baseURL, options...),
		id:          rand.Text(),
		manifest:    &sidecallv1.Manifest{Widgets: config.Widgets},
		handlers:    map[string]handler{},
		textDeltas:  config.TextDeltas,
		firstUpdate: 4 * time.Second,
		silence:     35 * time.Second,
		headStart:   2 * time.Second,
		scopeWait:   3 * time.Second,
	}
	for _, tool := range config.Tools {
		client.manifest.Tools = append(client.manifest.Tools, &sidecallv1.ManifestTool{Name: tool.name})
		client.handlers[tool.name] = tool.handler
	}
	return client
}
