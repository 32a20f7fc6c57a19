#!/usr/bin/env bash
# Builds the browser code of an earlier commit, for the tests of pages that still run it. The result is committed,
# because a copy of the project may have no history.
#   scripts/build-old-client.sh 90081ac test/compatibility/0.1.0
set -euo pipefail
cd "$(dirname "$0")/.."
commit=$1
mkdir -p "$2"
out=$(realpath "$2")

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git archive "$commit" | tar -x -C "$copy"
cd "$copy"
npm ci --ignore-scripts --no-audit --no-fund

node scripts/build-embed.mjs
node_modules/.bin/esbuild sdk/react/index.ts --bundle --minify --format=esm --external:react --external:react-dom \
  --outfile=dist/react.js
for file in embed.js react.js; do gzip -9 --no-name <"dist/$file" >"$out/$file.gz"; done
cp dist/embed.LICENSES.txt "$out"
