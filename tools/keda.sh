#!/bin/sh
# Puts a release of KEDA into the folder given: "crds" fetches its CRDs, and "programs" builds it from its source.
# With no version, that is the one which tools/keda/go.mod pins.
set -eu
what=$1
folder=$2
module=github.com/kedacore/keda/v2
cd "$(dirname "$0")/keda"
version=${3:-$(go list -m -f '{{.Version}}' $module)}
version=${version#v}

go mod download "$module@v$version"
source="$(go env GOMODCACHE)/$module@v$version"
work=$folder/$what.tmp
rm -rf "$work"
mkdir -p "$work"

if [ "$what" = crds ]; then
  echo "==> Fetching the CRDs of KEDA $version"
  cp "$source"/config/crd/bases/*.yaml "$work"
  echo "$version" >"$work/version"
else
  echo "==> Building KEDA $version (once; up to fifteen minutes)"
  cp -R "$source" "$work/source"
  chmod -R u+w "$work/source"
  cd "$work/source"
  rm -rf vendor
  # Two of its servers have no flag for their address, and would listen on every interface.
  sed -i.original 's/Sprintf(":%v"/Sprintf("127.0.0.1:%v"/' cmd/adapter/main.go
  sed -i.original 's/webhook\.Options{$/&Host: "127.0.0.1",/' cmd/webhooks/main.go
  for program in adapter webhooks; do
    grep -q 127.0.0.1 "cmd/$program/main.go" || {
      echo "Cannot confine cmd/$program of KEDA $version to loopback. Adapt $0 to it." >&2
      exit 1
    }
  done
  CGO_ENABLED=0 go build -ldflags '-s -w' -o "$work" ./cmd/operator ./cmd/webhooks ./cmd/adapter
  cd "$folder"
  rm -rf "$work/source"
fi

rm -rf "${folder:?}/$what"
mv "$work" "$folder/$what"
