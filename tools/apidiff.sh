#!/bin/sh
# Fails if the exported Go API is incompatible with that of a commit: apidiff.sh PATH-OF-APIDIFF COMMIT
set -eu
apidiff=$1
base=$2

if ! git cat-file -e "$base^{commit}" 2>/dev/null; then
  echo "The commit $base is not in this clone. If the clone is shallow, run: git fetch --unshallow" >&2
  exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "==> Comparing the exported Go API with $base"
module=$(go list -m)
mkdir "$work/base"
git archive -o "$work/base.tar" "$base"
tar -xf "$work/base.tar" -C "$work/base"
(cd "$work/base" && "$apidiff" -m -w "$work/base.api" "$module")

# apidiff names every internal package on standard error, which is worth showing only if it fails.
if ! "$apidiff" -m -incompatible "$work/base.api" "$module" >"$work/changes" 2>"$work/log"; then
  cat "$work/log" >&2
  exit 1
fi
# It exits with 0 whatever it finds.
if [ -s "$work/changes" ]; then
  cat "$work/changes" >&2
  echo "These changes would break code that was written against $base." >&2
  exit 1
fi
