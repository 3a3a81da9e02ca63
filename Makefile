VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -X github.com/approvald/approvald/internal/version.stamped=$(VERSION)
BINARIES = $(wildcard ./cmd/* ./services/*/cmd/*)
MODULES = $(shell go list -m -f '{{.Dir}}')
WEB := services/edge/web

.PHONY: build macos run test test-page test-packaging test-guest prove bench lint generate generate-proto clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ $(BINARIES)

# approvald's SQLite needs a C compiler for macOS, so of approvald only the packages that do without it are compiled.
macos: export GOOS = darwin
macos: export GOARCH = arm64
macos: export CGO_ENABLED = 0
macos:
	go build -ldflags '$(LDFLAGS)' -o bin/darwin-arm64/ $(filter-out %/approvald,$(BINARIES))
	go build $$(go list -e -f '{{if .GoFiles}}{{.ImportPath}} {{.Deps}}{{end}}' ./services/approvald/... ./sdk/... | grep -v go-sqlite3 | cut -d' ' -f1)

run: build
	bin/approvalctl up

# The tests under test/ run the real binaries, which are built once for all of them. They often wait for those, so four
# run at a time. With -o, go links a test again only if it has changed; no two in one call may share a name.
TESTFLAGS ?= -p 4 -parallel 4
GOTEST = go test -count=1 -ldflags=-s $(TESTFLAGS)
TESTED = $(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... ./examples/channel-webhook/...)
test: export APPROVALD_TEST_BIN = $(CURDIR)/bin/test-all
test:
	go build $(filter -race,$(TESTFLAGS)) -o bin/test-all/ $(BINARIES)
	@$(GOTEST) -o bin/test-units/ $(TESTED)
	$(GOTEST) -o bin/test-suites/ ./test/...
	@$(GOTEST) -o bin/test-suites/ -v ./test/browser ./test/deploy ./test/sdk -run '^TestToolsAreInstalled$$' | grep '^SKIPPED' || true

# The page's tests, with every view checked at both widths, in both themes and languages, and at twice the text size.
test-page: $(WEB)/node_modules/.package-lock.json
	go test -count=1 -timeout 30m -tags exhaustive ./test/browser -records 5000 $(PAGEFLAGS)

# The OpenID Connect provider of the sign-in tests. Without it they are skipped.
PROVIDER := test/internal/testoidc
.PHONY: test-provider
test-provider: $(PROVIDER)/node_modules/.package-lock.json

$(PROVIDER)/node_modules/.package-lock.json: $(PROVIDER)/package-lock.json
	cd $(PROVIDER) && npm ci

# Builds the release and tries it: the tarball, the .deb in a scratch root, `go install`, and the clients' packages.
test-packaging:
	go test -count=1 -timeout 30m -tags packaging ./test/deploy
	go test -count=1 -timeout 30m -tags packaging ./test/sdk -run '^TestInstalled'
	@go test -v -tags packaging ./test/deploy ./test/sdk -run '^TestPackagingToolsAreInstalled$$' | grep '^SKIPPED' || true

# Follows the deployment docs in a Debian guest under qemu, as root. docs/testing.md explains it.
test-guest:
	$(MAKE) dist DIST=bin/test-dist
	go test -count=1 -v -timeout 3h -tags guest ./test/guest $(GUESTFLAGS)

# The long forms of the crash, failover, fault and soak tests, one at a time. docs/testing.md explains them.
prove:
	go test -count=1 -v -timeout 2h ./test/crash -run ThroughCrashes -rounds 500 -seed 0
	go test -count=1 -v -timeout 2h ./test/crash -run ThroughFailovers -failovers 500 -pairs 4 -seed 0
	go test -count=1 -v -timeout 1h ./test/crash -run Sabotaged -sabotage
	go test -count=1 -v ./test/faults -stop-within 5s
	go test -count=1 -v -timeout 1h ./test/soak -soak 3m

bench:
	go test -p 1 -timeout 30m -run '^$$' -bench . work

lint: .tools/golangci-lint .tools/buf
	.tools/buf lint
	for release in test/upgrade/testdata/*/api.binpb.gz; do .tools/buf breaking --against "$$release" || exit 1; done
	.tools/buf format --diff --exit-code
	for module in $(MODULES); do (cd "$$module" && "$(CURDIR)/.tools/golangci-lint" run ./...) || exit 1; done

# The units and the Compose project, from what each worker says that it needs.
.PHONY: generate-deploy
generate-deploy: build
	bin/approvalctl deployment --dir deploy --force $(patsubst services/channel-%,%,$(wildcard services/channel-*))

generate: generate-proto generate-web

generate-proto: .tools/buf .tools/protoc-gen-go-vtproto
	.tools/buf format --write
	.tools/buf generate
	.tools/buf generate --template buf.gen.fast.yaml

# The page needs Node.js only for these targets: its bundle is committed.
.PHONY: generate-web lint-web screenshots

generate-web: $(WEB)/node_modules/.package-lock.json
	cd $(WEB) && npm run --silent build

lint-web: $(WEB)/node_modules/.package-lock.json .tools/buf
	cd $(WEB) && "$(CURDIR)/.tools/buf" generate && npm run --silent lint

screenshots:
	go test -count=1 ./test/browser -run DocumentedScenes -images '$(CURDIR)/docs/images'

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	cd $(WEB) && npm ci

# The clients. Their Python tools come from conda-forge, where the two frameworks do not fit one environment.
TS := clients/typescript
PYTHON := $(CURDIR)/.tools/python/bin
.PHONY: client-tools lint-clients

client-tools: .tools/python .tools/openai-agents $(TS)/node_modules/.package-lock.json

lint-clients: client-tools
	cd clients/python && '$(PYTHON)/ruff' check . && '$(PYTHON)/ruff' format --check .
	cd clients/python && '$(PYTHON)/mypy' src --exclude openai_agents
	cd clients/python && '$(PYTHON)/mypy' src --exclude langgraph --python-executable '$(CURDIR)/.tools/openai-agents/bin/python'
	cd $(TS) && npm run --silent lint

$(TS)/node_modules/.package-lock.json: $(TS)/package-lock.json
	cd $(TS) && npm ci --ignore-scripts

python-env = micromamba create -qy -p '$(CURDIR)/$@' --override-channels -c conda-forge python=3.11 pip httpx=0.28 $(1)

.tools/python:
	$(call python-env,ruff=0.16 mypy=2.3 python-build hatchling langgraph=1.1)
.tools/openai-agents:
	$(call python-env,openai-agents=0.10)

# A release for this machine's architecture: a tarball and a .deb of static binaries.
DIST ?= dist
ARCH = $(shell go env GOARCH)
RELEASE = $(shell deploy/package/version.sh '$(VERSION)')
TREE = approvald-$(RELEASE)-linux-$(ARCH)
.PHONY: static dist

static:
	CGO_ENABLED=1 GOWORK=off go build -trimpath -tags sqlite_omit_load_extension,netgo,osusergo \
		-ldflags '$(LDFLAGS) -s -w -linkmode external -extldflags -static' -o '$(DIST)/bin/' $(BINARIES)

dist: static .tools/nfpm
	rm -rf '$(DIST)'/approvald[-_]*
	tar -czf '$(DIST)/$(TREE).tar.gz' --owner=0 --group=0 --mode=u=rwX,go=rX --transform 's,^,$(TREE)/,' \
		LICENSE CHANGELOG.md docs deploy/config deploy/env deploy/prometheus deploy/systemd -C '$(DIST)' bin
	DIST='$(DIST)' ARCH=$(ARCH) RELEASE=$(RELEASE) .tools/nfpm package --config deploy/package/nfpm.yaml --packager deb --target '$(DIST)'
	cd '$(DIST)' && sha256sum approvald[-_]* > SHA256SUMS

clean:
	rm -rf bin dist

# Each tool is pinned by a module of its own under tools/, and rebuilt only if it is missing or `make -B` says so.
build-tool = cd tools/$(1) && GOWORK=off go build -o $(CURDIR)/.tools/ tool

.tools/buf:
	$(call build-tool,buf)
.tools/protoc-gen-go-vtproto: # and the other plugins
	$(call build-tool,protoc)
.tools/golangci-lint:
	$(call build-tool,lint)
.tools/nfpm:
	$(call build-tool,nfpm)
