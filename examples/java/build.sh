#!/bin/sh
# Fetches the libraries, protoc and grpc-java's plugin, generates the code, and compiles into target/.
set -eu

platform=$(uname -sm | sed 's/Linux /linux-/; s/Darwin /osx-/; s/arm64/aarch_64/; s/aarch64/aarch_64/')
mvn --quiet --batch-mode -Dplatform="$platform" dependency:copy@plugins dependency:copy-dependencies
chmod +x target/bin/*
npx --no -- buf generate
find src target/generated-sources -name '*.java' -exec javac -encoding UTF-8 -cp 'target/dependency/*' -d target/classes {} +
