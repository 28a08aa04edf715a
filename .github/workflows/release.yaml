name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      GITHUB_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - name: Check that the tag is the chart's version
        run: |
          grep -qxF "version: ${GITHUB_REF_NAME#v}" deploy/chart/Chart.yaml
          grep -qxF "appVersion: ${GITHUB_REF_NAME#v}" deploy/chart/Chart.yaml
          echo "PACKAGES=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
      - name: Publish the image
        run: |
          docker login "${PACKAGES%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          make image IMAGE="$PACKAGES/kedabot"
      - name: Publish the chart
        run: |
          cp -R deploy/chart "$RUNNER_TEMP/chart"
          sed -i "s|^  repository: kedabot$|  repository: $PACKAGES/kedabot|" "$RUNNER_TEMP/chart/values.yaml"
          helm package "$RUNNER_TEMP/chart" --destination "$RUNNER_TEMP"
          helm registry login "${PACKAGES%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          helm push "$RUNNER_TEMP/kedabot-${GITHUB_REF_NAME#v}.tgz" "oci://$PACKAGES/charts"
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
      - name: Add the krew manifest
        run: gh release upload "$GITHUB_REF_NAME" dist/krew/keda.yaml
