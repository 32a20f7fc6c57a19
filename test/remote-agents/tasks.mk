REMOTE_AGENTS := .cache/remote-agents

.PHONY: remote-agents-test

remote-agents-test: $(INSTALLED) $(REMOTE_AGENTS)/.installed ## Test remoteAgent with Pydantic AI and LangGraph, installing them
	$(BIN)/vitest run --project remote-agents $(ARGS)

$(REMOTE_AGENTS)/.installed: test/remote-agents/requirements.txt
	$(PYTHON) -m venv --clear $(REMOTE_AGENTS)
	$(REMOTE_AGENTS)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	@touch $@
