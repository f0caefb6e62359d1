package: api
output: api/api.gen.go
generate:
  models: true
  chi-server: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  nullable-type: true
  skip-prune: true
  overlay: {path: api/overlay.yaml}
  name-normalizer: ToCamelCaseWithInitialisms
