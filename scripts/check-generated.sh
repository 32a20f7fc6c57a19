#!/bin/sh
# Fails if generated TypeScript or the API's reference is not what the protos give, or git does not track a
# generated file. Changes nothing.
# `make go-check` and `make python-check` compare their own languages' code, so that this needs only Node.
set -eu

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
node_modules/.bin/buf generate --output "$fresh"
node_modules/.bin/buf generate --output "$fresh" --config web/shop/buf.yaml --template web/shop/buf.gen.yaml
mkdir "$fresh/docs"
node scripts/reference/main.mjs "$fresh/docs"
for path in gen/ts web/shop/generated docs/reference.md docs/openapi.json; do
  if ! diff -ru "$path" "$fresh/$path"; then
    echo "$path does not match its protos. Run 'make generate'." >&2
    exit 1
  fi
done

untracked=$(git ls-files --others --exclude-standard gen web/shop/generated)
if [ -n "$untracked" ]; then
  printf "Generated files are untracked. Add them to git.\n%s\n" "$untracked" >&2
  exit 1
fi
