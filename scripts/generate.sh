#!/usr/bin/env bash
# Generates the API code, the query code and the pages' scripts in a scratch copy, then compares it with the checkout or copies it there.
# Usage: generate.sh check|write   ("make verify" and "make generate" build the generators first)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

generators=$PWD/.tools/generators
api_code=api/api.gen.go
query_code=internal/postgres/db
bundles=(internal/web/static/{console,editor}.min.js)

generate() {
  tar -cf - go.mod api migrations internal/postgres/{sqlc.yaml,queries} | tar -xf - -C "$scratch"
  (
    cd "$scratch"
    "$generators/oapi-codegen" -config api/oapi-codegen.yaml api/openapi.yaml
    "$generators/sqlc" generate -f internal/postgres/sqlc.yaml
  )
  scripts/install-tools.sh npm
  browser_npm run --silent build -- --outdir="$scratch/internal/web/static"
}

check() {
  local path stale=
  for path in "$api_code" "$query_code"; do
    diff -ruN --exclude=tx.go --exclude=keys.go "$path" "$scratch/$path" || stale=true
  done
  for path in "${bundles[@]}"; do
    cmp "$path" "$scratch/$path" || stale=true
  done
  [[ -z $stale ]] || die "Generated code is stale. Run: make generate"
  say "Generated code is current."
}

write() {
  local file
  for file in "$api_code" "${bundles[@]}"; do
    cp "$scratch/$file" "$file"
  done
  mkdir -p "$query_code"
  cp "$scratch/$query_code"/* "$query_code"
  # sqlc leaves behind the code of a query file that is gone.
  for file in "$query_code"/*.sql.go; do
    [[ -e $scratch/$file ]] || rm -- "$file"
  done
}

[[ $* == check || $* == write ]] || die "Usage: $0 check|write"
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
generate
if [[ $1 == check ]]; then check; else write; fi
