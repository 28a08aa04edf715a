#!/bin/sh
# Reports what the unit tests and the scenarios cover together: cover.sh FOLDER-FOR-THE-RESULTS
set -eu
results=$1
rm -rf "$results"
mkdir -p "$results/counters"

# The sandbox and the benchmarks are not the product.
packages=$(go list -deps -f '{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}' ./cmd/kedabot | paste -s -d , -)
# The scenarios build the bot with counters when COVERAGE says where they go.
COVERAGE="$results/counters" go test -count=1 -timeout 30m -covermode=atomic -coverpkg="$packages" ./... \
  -args -test.gocoverdir="$results/counters" | sed 's/[[:space:]]*coverage: .*//' | tee "$results/tests.log"
if grep -q '^FAIL' "$results/tests.log"; then
  exit 1
fi

go tool covdata percent -i "$results/counters" -pkg "$packages"
go tool covdata textfmt -i "$results/counters" -pkg "$packages" -o "$results/profile.txt"
go tool cover -func "$results/profile.txt" | tail -n 1
echo "To see the lines: go tool cover -html $results/profile.txt"
