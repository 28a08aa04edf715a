# A GitHub Actions workflow for a repository of manifests. Findings show on the pull request.
name: kedabot check
on: [pull_request]
permissions:
  actions: read # the upload needs it in a private repository
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - run: go install github.com/kedabot/kedabot/cmd/kedabot@latest
      - name: Check the files as they are
        run: kedabot check . --keda-version 2.20.2 --output sarif >kedabot.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with: {sarif_file: kedabot.sarif}
      - name: Check what production will get
        run: kubectl kustomize overlays/prod | kedabot check --complete --keda-version 2.20.2 -
