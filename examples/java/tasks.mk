JAVA_APP := .cache/java
JAVA_SOURCES := $(shell find examples/java proto/sidecall/v1 proto/sidecall/conformance -type f)

.PHONY: java-check java-adapter

java-check: build java-adapter ## Run the Java example against the demo, and its worker against a deferred call
	node test/conformance/java-example.mjs
	node test/conformance/deferred-call.mjs java -cp '$(JAVA_APP)/target/classes:$(JAVA_APP)/target/dependency/*' com.example.assistant.Worker

java-adapter: $(JAVA_APP)/.built ## Build the Java example and its conformance adapter. Needs a JDK 17 and Maven

# In a copy that is laid out as a user's is.
$(JAVA_APP)/.built: $(JAVA_SOURCES) | $(INSTALLED)
	rm -rf $(JAVA_APP) && mkdir -p $(JAVA_APP)/node_modules/sidecall
	cp -R examples/java/. $(JAVA_APP)
	cp -R proto $(JAVA_APP)/node_modules/sidecall
	cd $(JAVA_APP) && ./build.sh
	@touch $@
