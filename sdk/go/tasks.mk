GO_BIN := .cache/go/bin
# Installed by version rather than listed in go.mod, which keeps them out of users' module graphs.
GO_TOOL_protoc-gen-go := google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
GO_TOOL_protoc-gen-connect-go := connectrpc.com/connect/cmd/protoc-gen-connect-go@v1.19.2
GO_TOOL_staticcheck := honnef.co/go/tools/cmd/staticcheck@v0.8.2
GO_PLUGINS := $(GO_BIN)/protoc-gen-go $(GO_BIN)/protoc-gen-connect-go

.PHONY: go-generate go-check go-adapter

go-generate: $(INSTALLED) $(GO_PLUGINS) ## Make gen/go from proto/
	node_modules/.bin/buf generate --template sdk/go/buf.gen.yaml

go-check: build $(GO_PLUGINS) $(GO_BIN)/staticcheck ## Lint and test the Go client, and run its example
	! gofmt -d sdk/go test/conformance/go 2>&1 | grep .
	go mod tidy -diff
	go vet ./...
	$(GO_BIN)/staticcheck ./...
	sdk/go/check-generated.sh
	go test -race ./sdk/go/...
	sdk/go/check-example.sh

go-adapter: ## Build the Go client's conformance adapter
	go build -o .cache/conformance/go-adapter ./test/conformance/go

$(GO_BIN)/%: sdk/go/tasks.mk
	GOBIN="$(abspath $(GO_BIN))" go install $(GO_TOOL_$*)
	@touch $@
