#!/bin/sh
# Links the path given to the program of Kubernetes that it names: one that is installed already, or else one that is fetched.
set -eu
link=$1
program=$(basename "$link")
package=kubernetes-server
[ "$program" != kubectl ] || package=kubernetes-client
cache=$(dirname "$(dirname "$link")")
release=1.34

if [ -x "${KUBEBUILDER_ASSETS:-/nowhere}/$program" ]; then
  found=$(cd "$KUBEBUILDER_ASSETS" && pwd)/$program
elif found=$(command -v "$program"); then
  :
elif found=$cache/$package/bin/$program && [ -x "$found" ]; then
  :
elif command -v micromamba >/dev/null && echo "==> Fetching $program $release from conda-forge (once)" &&
  micromamba create --yes --quiet --prefix "$cache/$package" --override-channels --channel conda-forge "$package=$release"; then
  :
elif [ "$program" = kube-controller-manager ] || [ "$program" = kube-scheduler ]; then
  echo "Real autoscaling needs $program $release. Put it on PATH, or install micromamba, which can fetch it." >&2
  exit 1
else
  echo "==> Fetching $program $release with setup-envtest (once)"
  assets=$(cd "$(dirname "$0")/envtest" && go tool setup-envtest use "$release.x" --bin-dir "$cache/envtest" --print path) || {
    echo "Could not fetch $program. Put one on PATH, or in the folder that KUBEBUILDER_ASSETS names." >&2
    exit 1
  }
  found=$assets/$program
fi

mkdir -p "$(dirname "$link")"
ln -sf "$found" "$link"
