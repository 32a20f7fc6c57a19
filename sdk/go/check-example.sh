#!/bin/sh
# Does what docs/go.md says, in a fresh module outside the checkout, and compares what the example prints.
# The page's other samples are built into the same program, which starts only if their generated code registers.
set -eu

clone=$PWD
app=$(mktemp -d)
demo=
trap '[ -z "$demo" ] || kill "$demo"; rm -rf "$app"' EXIT
cd "$app"

# Prints the first block of docs/go.md in a language.
block() { awk -v fence="\`\`\`$1" 'inside && $0 == "```" { exit } inside; $0 == fence { inside = 1 }' "$clone/docs/go.md"; }

# Writes the block of a page whose first line is a comment that names this file.
sample() {
  mkdir -p "$(dirname "$2")"
  awk -v name="$2" '$0 == "```" { inside = 0 } inside; NF == 2 && $2 == name { inside = 1 }' "$clone/docs/$1" >"$2"
}

node "$clone/dist/server/cli/main.js" vendor
sample protobuf.md proto/library/v1/library.proto
named=$(sed -n -E 's,^(//|#) ([^ ]+\.(go|yaml))$,\2,p' "$clone/docs/go.md")
for file in $named; do sample go.md "$file"; done
PATH="$clone/.cache/go/bin:$PATH" "$clone/node_modules/.bin/buf" generate --template buf.gen.go.yaml

block go >main.go
if ! diff -u "$clone/sdk/go/example/main.go" main.go; then
  echo "The sample in docs/go.md is not sdk/go/example/main.go." >&2
  exit 1
fi
go mod init example.com/app
go mod edit -replace "github.com/sidecall/sidecall=$clone"
go mod tidy
go build

mkfifo banner
node "$clone/dist/server/cli/main.js" demo --port 0 --db demo.db >banner &
demo=$!
exec 3<banner
read -r line <&3
url=$(echo "$line" | grep -o 'http://[0-9.:]*')

# The example would wait for ever for a server that has died, and macOS has no timeout(1).
node -e 'child_process.execFileSync("./app", [process.argv[1]], { stdio: "inherit", timeout: 60_000 })' "$url" >printed
block text | diff -u - printed
echo "The Go example prints what docs/go.md says."

mkdir worker
cp post.go worker
cat >worker/main.go <<'GO'
package main

import (
	"context"
	"errors"
	"os"
)

func main() {
	client := clientFor(os.Getenv("SIDECALL_URL"), os.Getenv("SECRET_KEY"), os.Getenv("USER_ID"))
	ctx, sessionID := context.Background(), os.Getenv("SESSION_ID")
	if err := errors.Join(finishRender(ctx, client, sessionID, os.Getenv("CALL_ID")), tellShipped(ctx, client, sessionID)); err != nil {
		panic(err)
	}
}
GO
go build -o worker ./worker
node "$clone/test/conformance/deferred-call.mjs" worker/worker
