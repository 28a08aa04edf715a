# The archives, their checksums and the krew manifest. The release workflow adds the image and the chart.
version: 2
project_name: kedabot
before:
  hooks:
    # The names under which kubectl looks for its plugin, and for that plugin's completions.
    - mkdir -p .cache/links
    - ln -sf kedabot .cache/links/kubectl-keda
    - ln -sf kedabot .cache/links/kubectl_complete-keda
    - touch .cache/links/kedabot
builds:
  - main: ./cmd/kedabot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
archives:
  - wrap_in_directory: true
    files:
      - {src: .cache/links/kubectl*, strip_parent: true}
      - LICENSE
      - NOTICE
      - README.md
      - docs
      - examples
      - deploy/*.yaml
      - deploy/*/**
checksum:
  name_template: checksums.txt
snapshot:
  version_template: '{{ envOrDefault "VERSION" .ShortCommit }}'
changelog:
  disable: true # CHANGELOG.md says what an upgrade takes
krews:
  - name: keda
    skip_upload: true # the manifest goes with the release
    repository: {owner: kubernetes-sigs, name: krew-index}
    homepage: 'https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "kedabot/kedabot" }}'
    url_template: 'https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "kedabot/kedabot" }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}'
    short_description: Pause, limit, resume and explain KEDA autoscaling
    description: Holds workloads that KEDA scales, says why they are at their count, and checks manifests.
