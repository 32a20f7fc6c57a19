#!/bin/sh
# Fails if gen/go is not what buf makes of proto/, or holds a file that git does not track. Changes nothing.
set -eu

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
node_modules/.bin/buf generate --template sdk/go/buf.gen.yaml --output "$fresh"
if ! diff -ru gen/go "$fresh/gen/go"; then
  echo "gen/go does not match proto/. Run 'make go-generate'." >&2
  exit 1
fi

untracked=$(git ls-files --others gen/go)
if [ -n "$untracked" ]; then
  printf "gen/go has untracked files. Run 'git add gen/go'.\n%s\n" "$untracked" >&2
  exit 1
fi
