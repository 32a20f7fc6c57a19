.PHONY: simulation mutants

simulation: RUNS = 10000
simulation: SEED = $(shell date +%s)
simulation: $(INSTALLED) ## Play many more simulated scripts than the tests do, from a new seed (RUNS=10000 SEED=7)
	SIMULATION_RUNS=$(RUNS) SIMULATION_SEED=$(SEED) $(BIN)/vitest run --project source test/simulation/simulation.test.ts test/simulation/waits

mutants: $(INSTALLED) ## Break each guarantee in turn, and see the simulation fail (ARGS="'second tab'")
	node test/simulation/mutants.mjs $(ARGS)
