#!/bin/sh
# Fails if gen/ is not what buf makes of proto/, or holds a file that git does not track. Changes nothing.
set -eu

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
node_modules/.bin/buf generate --output "$fresh"
if ! diff -ru gen "$fresh/gen"; then
  echo "gen/ does not match proto/. Run 'make generate'." >&2
  exit 1
fi

untracked=$(git ls-files --others gen)
if [ -n "$untracked" ]; then
  printf "gen/ has untracked files. Run 'git add gen'.\n%s\n" "$untracked" >&2
  exit 1
fi
