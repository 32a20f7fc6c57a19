#!/bin/sh
# Does what docs/go.md says, in a fresh module outside the checkout, and compares what the example prints.
set -eu

clone=$PWD
app=$(mktemp -d)
demo=
trap '[ -z "$demo" ] || kill "$demo"; rm -rf "$app"' EXIT
cd "$app"

block() { awk -v fence="\`\`\`$1" '$0 == "```" { inside = 0 } inside; $0 == fence { inside = 1 }' "$clone/docs/go.md"; }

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
