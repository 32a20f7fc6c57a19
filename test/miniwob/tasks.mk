.PHONY: miniwob

miniwob: build ## Solve MiniWoB++ tasks through page control, with scripted policies. Needs pip (ARGS="click-menu --seeds 10")
	node test/miniwob/main.mjs $(ARGS)
