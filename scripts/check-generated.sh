#!/bin/sh
# Fails if gen/ts is not what buf makes of proto/, or gen/ holds a file that git does not track. Changes nothing.
# `make go-check` and `make python-check` compare their own languages' code, so that this needs only Node.
set -eu

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
node_modules/.bin/buf generate --output "$fresh"
if ! diff -ru gen/ts "$fresh/gen/ts"; then
  echo "gen/ts does not match proto/. Run 'make generate'." >&2
  exit 1
fi

untracked=$(git ls-files --others --exclude-standard gen)
if [ -n "$untracked" ]; then
  printf "gen/ has untracked files. Run 'git add gen'.\n%s\n" "$untracked" >&2
  exit 1
fi
