# Whatever a target needs is fetched into .cache, pinned by the modules in tools/.
BIN := .cache/bin
# "stand-in" or "real".
KEDA ?= stand-in
# A release of KEDA other than the pinned one, such as 2.16.1.
export KEDA_VERSION ?=
# Further flags for go test, such as -run TestFreeze -v.
TESTFLAGS ?=
BENCH ?= .
FUZZTIME ?= 2m
VERSION ?= $(shell sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml)
# The release of KEDA that the tables in internal/keda describe.
FACTS_FROM := github.com/kedacore/keda/v2@v2.21.0
IMAGE_PLATFORMS ?= linux/amd64,linux/arm64

# Collecting garbage less often makes the compiler an eighth faster. Without cgo, every program shares the same compiled packages.
COMPILE := GOGC=400 CGO_ENABLED=0 go

KEDA_DIR := .cache/keda$(if $(KEDA_VERSION),-$(KEDA_VERSION))
CLUSTER := $(BIN)/etcd $(BIN)/kube-apiserver $(KEDA_DIR)/crds
PROTO_PLUGINS := $(BIN)/protoc-gen-go $(BIN)/protoc-gen-go-grpc
REAL_KEDA := $(KEDA_DIR)/programs $(BIN)/kube-controller-manager $(BIN)/kube-scheduler $(BIN)/kwok .cache/kwok-stages

.PHONY: help build install image dist demo test race cover e2e bench fuzz lint generate clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/kedabot
	@echo "==> Building kedabot (a few minutes the first time)"
	@$(COMPILE) build -o bin/kedabot ./cmd/kedabot

install: ## Install kedabot into GOBIN
	go install ./cmd/kedabot

image: ## Build the image and push it: make image IMAGE=YOUR-REGISTRY/kedabot
	@tools/image.sh "$(IMAGE)" "$(VERSION)" "$(IMAGE_PLATFORMS)"

dist: ## Build archives, their checksums and the krew manifest into dist/; needs GoReleaser
	VERSION=$(VERSION) goreleaser release --snapshot --clean

demo: build $(CLUSTER) $(if $(filter real,$(KEDA)),$(REAL_KEDA)) ## Try it in a browser; KEDA=real runs KEDA itself, and Kubernetes' controllers
	@$(COMPILE) build -o $(BIN)/sandbox ./cmd/sandbox
	@exec $(BIN)/sandbox -keda $(KEDA) $(DEMOFLAGS)

test: $(CLUSTER) ## Run the tests, against a real API server and a stand-in for KEDA
	@echo "==> Testing (the first run compiles for some minutes)"
	KEDA=stand-in $(COMPILE) test -count=1 -timeout 20m ./... $(TESTFLAGS)

race: $(CLUSTER) ## Run the same tests with the race detector, which needs a C compiler
	KEDA=stand-in GOGC=400 go test -race -count=1 -timeout 30m ./... $(TESTFLAGS)

cover: $(CLUSTER) ## Report the coverage of unit tests and scenarios together
	@KEDA=stand-in GOGC=400 CGO_ENABLED=0 tools/cover.sh "$(CURDIR)/.cache/coverage"

e2e: $(CLUSTER) $(REAL_KEDA) $(BIN)/helm ## Run the scenarios against the real KEDA, the chart, and the chat page in Chromium
	KEDA=real $(COMPILE) test -tags e2e -count=1 -timeout 30m ./test/... $(TESTFLAGS)

bench: build $(CLUSTER) $(REAL_KEDA) $(BIN)/kubectl ## Measure what docs/performance.md reports (Linux; about 45 minutes)
	$(COMPILE) build -o $(BIN)/informers ./bench/informers
	CGO_ENABLED=0 go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m ./internal/cluster/fleet ./bench

# By default Go spends up to a minute shrinking each new input, which leaves no time to fuzz.
fuzz: ## Run each fuzzer for FUZZTIME
	@grep -rE --include '*_test.go' -o '^func Fuzz\w+' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$$(dirname "$$file")" || exit; \
	done

lint: $(BIN)/golangci-lint $(BIN)/helm ## Run go vet and golangci-lint, on the tests too, and helm lint
	$(BIN)/helm lint --strict --quiet deploy/chart
	$(COMPILE) vet -tags e2e,record ./...
	CGO_ENABLED=0 $(BIN)/golangci-lint run
	cd tools/codegen && CGO_ENABLED=0 ../../$(BIN)/golangci-lint run --config ../../.golangci.yaml

generate: $(BIN)/controller-gen $(BIN)/helm $(BIN)/protoc $(PROTO_PLUGINS) ## Regenerate the CRDs, generated code, plain manifests and references
	$(BIN)/protoc examples/validator/validator.proto github.com/kedabot/kedabot $(PROTO_PLUGINS)
	cd tools/keda && go mod download $(FACTS_FROM)
	cd tools/codegen && $(COMPILE) run ./facts "$$(go env GOMODCACHE)/$(FACTS_FROM)" ../../internal/keda
	$(BIN)/controller-gen object paths=./internal/api paths=./internal/keda
	$(BIN)/controller-gen crd paths=./internal/api output:crd:dir=deploy/chart/crds
	for part in rbac policy bot; do \
		$(BIN)/helm template kedabot deploy/chart -n kedabot -s templates/$$part.yaml \
			--set-string 'rbac.confineUsers=^system:serviceaccount:[^:]+:.*kedabot' >deploy/manifests/$$part.yaml || exit; \
	done
	UPDATE=1 $(COMPILE) test -count=1 -run TestReference ./bot/... ./internal/...

clean: ## Delete what was built and fetched
	rm -rf bin dist .cache

# $(call tool,MODULE FOLDER,PACKAGE,HOW LONG)
define tool
	@echo "==> Building $(@F) (once; $(3))"
	@mkdir -p $(BIN)
	@cd tools/$(1) && $(COMPILE) build -o "$(CURDIR)/$@" $(2)
	@touch $@
endef

$(BIN)/etcd: tools/etcd/go.mod
	$(call tool,etcd,go.etcd.io/etcd/server/v3,about a minute)

$(BIN)/kwok: tools/kwok/go.mod
	$(call tool,kwok,sigs.k8s.io/kwok/cmd/kwok,a few minutes)

$(BIN)/golangci-lint: tools/lint/go.mod
	$(call tool,lint,github.com/golangci/golangci-lint/v2/cmd/golangci-lint,a few minutes)

$(BIN)/helm: tools/helm/go.mod
	$(call tool,helm,helm.sh/helm/v4/cmd/helm,a few minutes)

$(BIN)/controller-gen: tools/codegen/go.mod
	$(call tool,codegen,sigs.k8s.io/controller-tools/cmd/controller-gen,about a minute)

$(BIN)/protoc: tools/codegen/go.mod tools/codegen/protoc/main.go
	$(call tool,codegen,./protoc,under a minute)

$(BIN)/protoc-gen-go: tools/codegen/go.mod
	$(call tool,codegen,google.golang.org/protobuf/cmd/protoc-gen-go,under a minute)

$(BIN)/protoc-gen-go-grpc: tools/codegen/go.mod
	$(call tool,codegen,google.golang.org/grpc/cmd/protoc-gen-go-grpc,under a minute)

$(BIN)/kube-apiserver $(BIN)/kube-controller-manager $(BIN)/kube-scheduler $(BIN)/kubectl:
	@tools/kubernetes.sh "$(CURDIR)/$@"

$(KEDA_DIR)/crds $(KEDA_DIR)/programs: tools/keda/go.mod
	@tools/keda.sh $(@F) "$(CURDIR)/$(KEDA_DIR)" $(KEDA_VERSION)

# What becomes of a Node and a Pod. Without pod-complete, a Job runs until it is deleted.
.cache/kwok-stages: tools/kwok/go.mod
	@rm -rf $@ && mkdir -p $@
	@cd tools/kwok && go mod download sigs.k8s.io/kwok && cd "$$(go list -m -f '{{.Dir}}' sigs.k8s.io/kwok)/kustomize/stage" && \
		cp node/fast/node-initialize.yaml pod/fast/pod-ready.yaml pod/fast/pod-delete.yaml "$(CURDIR)/$@"
