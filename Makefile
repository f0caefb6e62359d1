.DEFAULT_GOAL := help
.PHONY: help build run demo dist dist-test tools pinned-tools system-tools test test-quick bench lint generate verify

ARGS := ./...
GENERATORS := .tools/generators/built
# The binary is also the runner, which must start on other machines. Without cgo it is a quarter smaller, too.
export CGO_ENABLED ?= 0
# The packages whose tests start PostgreSQL, a control plane or a browser, or do little but wait for helm or go.
SLOW_PACKAGES := /(cmd|deploy|scripts)/|/internal/(audit|changeset|checkin|command/script|e2e|httpapi|notify|postgres|preview|rollout|web)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/cloudpilot-console
	go build -ldflags='-s -w' -o bin/cloudpilot-console ./cmd/cloudpilot-console

run: ## Install what is missing, build, and start the console
	@scripts/prepare-run.sh
	@$(MAKE) --no-print-directory build
	@exec bin/cloudpilot-console serve

demo: ## Like run, with a fleet of sample clusters in a temporary database
	@CONSOLE_DATABASE_URL= scripts/prepare-run.sh
	@$(MAKE) --no-print-directory build
	@exec bin/cloudpilot-console demo

dist: ## Build the release archives into dist/; one with PLATFORMS=linux/amd64
	@scripts/dist.sh $(PLATFORMS)

dist-test: tools ## Run the main job from an archive and from go install, with the clone deleted
	@scripts/dist-test.sh

tools: pinned-tools system-tools ## Install the pinned test tools, and PostgreSQL, PgBouncer and Chromium if they are missing

pinned-tools:
	@scripts/install-tools.sh

system-tools:
	@scripts/install-postgres.sh
	@scripts/install-chromium.sh
	@scripts/install-pgbouncer.sh

test: tools ## Run the tests; narrow them with ARGS='-run TestServer ./internal/postgres/...'
	@scripts/test.sh $(value ARGS)

test-quick: pinned-tools ## Run the tests of the rules, which start no database, control plane or browser
	@scripts/test.sh $$(go list ./... | grep -Ev '$(SLOW_PACKAGES)')

bench: tools ## Measure speed, side by side with a yardstick, and fail past a bound
	@scripts/bench.sh

lint: ## Run shellcheck, tsc, go vet and golangci-lint
	@scripts/install-tools.sh linters npm
	.tools/bin/shellcheck --external-sources scripts/*.sh .ci/run
	PATH="$$PWD/.tools/bin:$$PATH" npm --prefix internal/web/browser run --silent check
	go vet ./...
	.tools/bin/golangci-lint run ./...

generate: $(GENERATORS) ## Regenerate the API code, the query code and the pages' scripts
	@scripts/generate.sh write

verify: $(GENERATORS) ## Fail if generated code is stale; changes nothing
	@scripts/generate.sh check

# The generators run for seconds and compile for minutes, so they are built unoptimised. The standard
# library keeps its usual flags, which lets it come from the same build cache as the console's.
$(GENERATORS): tools/go.mod tools/go.sum
	CGO_ENABLED=0 go -C tools build -gcflags='all=-N -l -dwarf=false' -gcflags=std= -ldflags='-s -w' -o ../$(@D)/ tool
	@touch $@
