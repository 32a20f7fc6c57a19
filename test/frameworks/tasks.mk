.PHONY: next-test

test-all: next-test

next-test: $(INSTALLED) ## Build the documented Next.js app from the packed package, and drive it in Chromium
	$(BIN)/vitest run --project next $(ARGS)
