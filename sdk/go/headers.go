package sidecall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"

	"connectrpc.com/connect"
)

// A headerSetter is the configured HTTP client, with the configured headers.
type headerSetter Config

func (h headerSetter) Do(request *http.Request) (*http.Response, error) {
	if h.Headers == nil {
		return h.HTTPClient.Do(request)
	}
	headers, err := h.headersFor(request.Context())
	if err == nil {
		maps.Copy(request.Header, headers)
		return h.HTTPClient.Do(request)
	}
	if request.Context().Err() != nil {
		return nil, err // The attempt was cut short, which says nothing about the credentials.
	}
	if errors.Is(err, io.EOF) {
		err = errors.New(err.Error()) // Or connect-go would put its own error, a cut connection, in its place.
	}
	return nil, connect.NewError(connect.CodeUnauthenticated, fmt.Errorf("sidecall: Config.Headers failed: %w", err))
}

type firstHeadersKey struct{}

// withFirstHeaders has every request in the context go with the headers that the first was given.
func withFirstHeaders(ctx context.Context) context.Context {
	return context.WithValue(ctx, firstHeadersKey{}, new(atomic.Pointer[http.Header]))
}

func (h headerSetter) headersFor(ctx context.Context) (http.Header, error) {
	first, ok := ctx.Value(firstHeadersKey{}).(*atomic.Pointer[http.Header])
	if !ok {
		return h.ask(ctx)
	}
	if first.Load() == nil {
		headers, err := h.ask(ctx)
		if err != nil {
			return nil, err
		}
		headers = headers.Clone()
		first.Store(&headers)
	}
	return *first.Load(), nil
}

// ask waits no longer than ctx lasts, since many sources of tokens take no context.
func (h headerSetter) ask(ctx context.Context) (http.Header, error) {
	var headers http.Header
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
			done <- err
		}()
		headers, err = h.Headers(ctx)
	}()
	select {
	case err := <-done:
		return headers, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
