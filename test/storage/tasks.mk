.PHONY: stored-format

stored-format: $(INSTALLED) ## Write the test databases of a stored format that is not released yet (FORMAT=2)
	rm -rf test/storage/formats/$(or $(FORMAT),$(error Give FORMAT))
	NEW_FORMAT=$(FORMAT) $(BIN)/vitest run --project source --project postgres test/storage/formats
	$(BIN)/biome format --write test/storage/formats/$(FORMAT)
