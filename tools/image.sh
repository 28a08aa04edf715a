#!/bin/sh
# Builds the image for each platform and pushes it: image.sh IMAGE VERSION PLATFORMS
set -eu
image=$1 version=$2 platforms=$3

if [ -z "$image" ]; then
  echo "Name the image: make image IMAGE=YOUR-REGISTRY/kedabot" >&2
  exit 1
fi
case ${image##*/} in
  *:*) ;;
  *) image=$image:$version ;;
esac

if docker info >/dev/null 2>&1; then
  # A plain Docker builds for one platform at a time, and Go cross-compiles, so no emulator is needed.
  # With an attestation, each image would be a list itself, which docker manifest does not take.
  export BUILDX_NO_DEFAULT_ATTESTATIONS=1
  set --
  for platform in $(echo "$platforms" | tr , ' '); do
    docker build --platform "$platform" --build-arg VERSION="$version" --tag "$image-${platform##*/}" .
    docker push "$image-${platform##*/}"
    set -- "$@" "$image-${platform##*/}"
  done
  docker manifest rm "$image" >/dev/null 2>&1 || true
  docker manifest create "$image" "$@"
  docker manifest push --purge "$image"
elif command -v buildah >/dev/null; then
  buildah manifest rm "$image" >/dev/null 2>&1 || true
  buildah build --platform "$platforms" --build-arg VERSION="$version" --manifest "$image" .
  buildah manifest push --all "$image" "docker://$image"
else
  echo "This needs a running Docker, or buildah." >&2
  exit 1
fi
echo "==> Pushed $image"
