BIN := node_modules/.bin
# Named for Node's ABI, because SQLite's binary loads only in the major version that it was built for.
INSTALLED := node_modules/.installed-$(shell node -p process.versions.modules)
BASELINE := test/compatibility/baseline.binpb
CLIENTS := typescript light go python java

export DO_NOT_TRACK := 1

.PHONY: help dev build test install-test postgres-test browsers-test test-all conformance lint breaking baseline format generate ts-generate reference bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: build ## Serve the demo shop (ARGS="--port 3000")
	node dist/server/cli/main.js demo $(ARGS)

build: $(INSTALLED) ## Compile the package and the demo into dist/
	npm run build

test: $(INSTALLED) ## Run the tests, installing Chromium if there is none (ARGS=sdk/client)
	$(BIN)/vitest run --project source --project built $(ARGS)

install-test: $(INSTALLED) ## Install the packed package in new apps (Next.js, Bun and Deno among them), and drive them
	$(BIN)/vitest run --project installed $(ARGS)

postgres-test: build ## Test on PostgreSQL and behind nginx, starting both (or set TEST_POSTGRES_URL)
	$(BIN)/vitest run --project postgres $(ARGS)

browsers-test: build ## Run the main flows in Firefox and WebKit, installing them on Debian
	$(BIN)/vitest run --project browsers $(ARGS)

# The later checks each keep only one core busy, so they run in pairs.
test-all: test install-test postgres-test ## Run all of those, and test the Go, Python and Java clients
	$(MAKE) --jobs 2 --output-sync go-check browsers-test python-check remote-agents-test java-check stories-check
	$(MAKE) conformance CLIENTS="go python java"

conformance: $(INSTALLED) $(patsubst %,%-adapter,$(filter-out typescript light,$(CLIENTS))) ## Run the conformance cases (CLIENTS=go, ARGS="-t claim")
	CONFORMANCE_CLIENTS="$(CLIENTS)" $(BIN)/vitest run --project source test/conformance/conformance.test.ts $(ARGS)

lint: build ## Check style, imports, types, dead code, the protos and all that is generated from them
	$(BIN)/biome check --error-on-warnings
	$(BIN)/tsc
	$(BIN)/knip
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	scripts/check-generated.sh

breaking: $(INSTALLED) ## Fail if proto/ would break a client or a database of the last release
	$(BIN)/buf breaking --against $(BASELINE)

baseline: $(INSTALLED) ## At a release, make proto/ the baseline that later changes must not break
	$(BIN)/buf build --exclude-path proto/sidecall/conformance --exclude-source-info --output $(BASELINE)

format: $(INSTALLED) ## Format the code and the protos, and apply safe lint fixes
	$(BIN)/biome check --write
	$(BIN)/buf format --write

generate: ts-generate go-generate python-generate reference ## Make all generated code and docs. Needs Go and Python

reference: $(INSTALLED) ## Make docs/reference.md and docs/openapi.json from proto/
	node scripts/reference/main.mjs

ts-generate: build ## Make the generated TypeScript. The shop's comes from the plugin, once that is built
	$(BIN)/buf generate
	$(BIN)/tsc -p tsconfig.build.json
	$(BIN)/buf generate --config web/shop/buf.yaml --template web/shop/buf.gen.yaml

bench: build bench/node_modules/.package-lock.json ## Measure Sidecall beside its peers, on Node 24 (ARGS=--help)
	cd bench && npm run bench -- $(ARGS)

include $(wildcard */*/tasks.mk)

# Not `npm ci`, which would start from nothing, and so fetch or compile SQLite, after any change.
$(INSTALLED): package.json package-lock.json
	npm install --no-save
	node -e 'require("better-sqlite3")()' 2>/dev/null || npm rebuild better-sqlite3
	@rm -f node_modules/.installed-* && touch $@

bench/node_modules/.package-lock.json: bench/package.json bench/package-lock.json
	cd bench && npm ci --engine-strict
