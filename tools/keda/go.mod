module github.com/kedabot/kedabot/tools/keda

go 1.26.0

// Only pinned here. tools/keda.sh builds it under its own go.mod.
require github.com/kedacore/keda/v2 v2.20.2
