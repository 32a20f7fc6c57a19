.PHONY: chaos

chaos: build ## Kill the nodes and the database of a busy cluster, and count the harm (ARGS="--conversations 100 --kills 5")
	node test/chaos/main.mjs $(ARGS)
