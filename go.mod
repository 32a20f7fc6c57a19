module github.com/sidecall/sidecall

go 1.24.0

require (
	connectrpc.com/connect v1.19.2
	google.golang.org/protobuf v1.36.12
)

ignore (
	./bench
	./dist
	node_modules
)
