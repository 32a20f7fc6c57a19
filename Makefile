BIN := node_modules/.bin
# Named for Node's ABI, because SQLite's binary loads only in the major version that it was built for.
INSTALLED := node_modules/.installed-$(shell node -p process.versions.modules)

export DO_NOT_TRACK := 1

.PHONY: help dev build test lint format generate bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: build ## Serve the demo shop (ARGS="--port 3000")
	node dist/server/cli/main.js demo $(ARGS)

build: $(INSTALLED) ## Compile the package and the demo into dist/
	npm run build

test: $(INSTALLED) ## Run the tests, installing Chromium if there is none (ARGS=sdk/client)
	$(BIN)/vitest run $(ARGS)

lint: $(INSTALLED) ## Check style, imports, types, the protos and gen/
	$(BIN)/biome check --error-on-warnings
	$(BIN)/tsc
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	scripts/check-generated.sh

format: $(INSTALLED) ## Format the code and the protos, and apply safe lint fixes
	$(BIN)/biome check --write
	$(BIN)/buf format --write

generate: $(INSTALLED) ## Make gen/ from proto/
	$(BIN)/buf generate

bench: build bench/node_modules/.package-lock.json ## Measure Sidecall beside its peers, on Node 24 (ARGS=--help)
	cd bench && npm run bench -- $(ARGS)

# Not `npm ci`, which would start from nothing, and so fetch or compile SQLite, after any change.
$(INSTALLED): package.json package-lock.json
	npm install --no-save
	node -e 'require("better-sqlite3")()' 2>/dev/null || npm rebuild better-sqlite3
	@rm -f node_modules/.installed-* && touch $@

bench/node_modules/.package-lock.json: bench/package.json bench/package-lock.json
	cd bench && npm ci --engine-strict
