- id: kedabot-check
  name: kedabot check
  description: Find conflicts and mistakes in KEDA manifests
  language: golang
  entry: kedabot check .
  # A change to one file can break an autoscaler in another.
  pass_filenames: false
  files: \.(ya?ml|json)$
