package sidecall

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// A Tool is one of the agent's tools that this client has. [Frontend] and [Human] make one.
type Tool struct {
	name    string
	handler handler
}

type handler func(ctx context.Context, inputJSON string) (resultJSON string, err error)

type callIDKey struct{}

// Frontend is a tool that handle runs. Proto messages are read and written as ProtoJSON, and other types by
// [encoding/json]. The model reads an error or a panic. The context ends when the call does, as on a stop.
func Frontend[In, Out any](name string, handle func(context.Context, In) (Out, error)) Tool {
	return Tool{name, func(ctx context.Context, inputJSON string) (result string, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the tool panicked: %v", cause)
			}
		}()
		input, err := decode[In](inputJSON)
		if err != nil {
			return "", fmt.Errorf("the tool did not run, because its input could not be read: %w", err)
		}
		output, err := handle(ctx, input)
		if err != nil {
			return "", err
		}
		if result, err = encode(output); err != nil {
			return "", unusable(err)
		}
		return result, nil
	}}
}

// Human is a tool that a person answers, through [Session.Answer].
func Human(name string) Tool { return Tool{name: name} }

// CallID gives a handler its call's id. It is unique across sessions, so it can serve as an idempotency key.
func CallID(ctx context.Context) string {
	id, _ := ctx.Value(callIDKey{}).(string)
	return id
}

// unusable keeps the model from taking this for a tool that did nothing.
func unusable(err error) error {
	return fmt.Errorf("the tool ran, but its result could not be used: %w", err)
}

func decode[T any](text string) (value T, err error) {
	if message, ok := any(value).(proto.Message); ok {
		value = message.ProtoReflect().New().Interface().(T)
	}
	if message, ok := messageAt(&value); ok {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(text), message)
	} else {
		err = json.Unmarshal([]byte(text), &value)
	}
	return value, err
}

// messageAt finds a proto message in a variable that holds it by pointer or by value.
func messageAt(variable any) (proto.Message, bool) {
	if message, ok := variable.(proto.Message); ok {
		return message, true
	}
	message, ok := reflect.ValueOf(variable).Elem().Interface().(proto.Message)
	return message, ok
}

func encode(value any) (string, error) {
	if value == nil {
		return "null", nil
	}
	variable := reflect.New(reflect.TypeOf(value))
	variable.Elem().Set(reflect.ValueOf(value))
	if message, ok := messageAt(variable.Interface()); ok {
		text, err := protojson.Marshal(message)
		return string(text), err
	}
	text, err := json.Marshal(value)
	// A json.RawMessage is not checked, and a request with broken UTF-8 could never be sent.
	return strings.ToValidUTF8(string(text), "\uFFFD"), err
}
