LINTER    := .tools/bin/golangci-lint
OPENCODE1 := .tools/opencode-1.19.5
OPENCODE2 := .tools/opencode-2.2.5
OLDER1    := .tools/opencode-1.17.0
OLDER2    := .tools/opencode-2.1.2
SEATCHECK := .build/seatcheck
RELEASE   ?= $(shell git describe --tags --always --dirty)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

real = $(foreach folder,$(1),--opencode $(folder)/node_modules/.bin/opencode)

export PATH := $(CURDIR)/node_modules/.bin:$(PATH)

.PHONY: test lint race live live-subset bench mutants generate dist check $(SEATCHECK)
.DELETE_ON_ERROR:

# Every test that needs no real OpenCode, the process tier included.
test: node_modules
	go test ./...
	cd examples/suite && go test ./...

lint: $(LINTER) node_modules
	go vet -tags live ./...
	$(LINTER) run ./...
	cd examples/suite && $(CURDIR)/$(LINTER) run ./...
	tsc
	biome ci

race: node_modules
	go test -race -short ./...

check: lint test race live-subset

# Each habit of the second connector, the whole catalogue and all fidelity cases on real OpenCode, then ordinary delivery on the oldest versions.
live: live-subset $(SEATCHECK) $(OLDER1) $(OLDER2)
	go test -tags live -timeout 1h -run '^TestEachHabitAlone$$' ./internal/endtoend
	$(SEATCHECK) fidelity $(call real,$(OPENCODE1))
	$(SEATCHECK) fidelity $(call real,$(OPENCODE2))
	$(SEATCHECK) run --tier live $(call real,$(OPENCODE1) $(OPENCODE2))
	$(SEATCHECK) run --tier live $(call real,$(OLDER1) $(OLDER2)) batch session env

# One package at a time: each of them keeps two cores busy with real OpenCode.
live-subset: $(OPENCODE1) $(OPENCODE2) node_modules
	go test -tags live -vet=off -p 1 -run '^TestLive' $(shell grep -rl '^func TestLive' --include='*_test.go' --exclude-dir=node_modules . | xargs -n1 dirname | sort -u)

bench: $(OPENCODE1) $(OPENCODE2) node_modules
	go test -tags live -p 1 -run '^$$' -bench . -timeout 1h ./...

mutants: node_modules
	go run ./internal/mutants

# The reference pages and schemas that come from the code.
generate:
	UPDATE=1 go test -count 1 -run '^TestGenerated' ./...

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=seatcheck-$(RELEASE)-$${platform%/*}-$${platform#*/}; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath -o dist/$$name/ \
			-ldflags '-s -w -X github.com/seatcheck/seatcheck/internal/version.release=$(RELEASE)' ./cmd/...; \
		cp -R README.md CHANGELOG.md docs dist/$$name/; \
		tar -czf dist/$$name.tar.gz -C dist $$name; \
		rm -r dist/$$name; \
	done

$(SEATCHECK):
	go build -ldflags='-s -w' -o $@ ./cmd/seatcheck

$(LINTER):
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.tools/opencode-%:
	npm install --prefix $@.part $(if $(filter 1.%,$*),opencode-ai,@opencode/cli)@$*
	mv $@.part $@

node_modules: package-lock.json
	npm ci
	touch $@
