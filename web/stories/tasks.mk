STORIES_INSTALLED := web/stories/node_modules/.package-lock.json

.PHONY: stories stories-check

stories: $(INSTALLED) $(STORIES_INSTALLED) ## Serve Storybook, with each state of a tool call and a widget (ARGS="--port 7007")
	cd web/stories && npm start -- $(ARGS)

stories-check: $(INSTALLED) $(STORIES_INSTALLED) ## Build Storybook into web/stories/dist
	cd web/stories && npm run build

$(STORIES_INSTALLED): web/stories/package.json web/stories/package-lock.json
	cd web/stories && npm ci
