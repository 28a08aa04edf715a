#!/bin/sh
# Builds an archive for each platform into dist/, with checksums: dist.sh VERSION OS/ARCH...
set -eu
version=$1
shift

rm -rf dist
for platform in "$@"; do
  name=kedabot_${version}_${platform%/*}_${platform#*/}
  echo "==> Building $name"
  mkdir -p "dist/$name"
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -trimpath -ldflags "-s -w -X main.release=$version" -o "dist/$name/kedabot" ./cmd/kedabot
  ln -s kedabot "dist/$name/kubectl-keda"
  ln -s kedabot "dist/$name/kubectl_complete-keda"
  cp -R LICENSE NOTICE README.md docs deploy examples "dist/$name"
  rm "dist/$name"/deploy/*.go
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >checksums.txt
