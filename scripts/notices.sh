#!/usr/bin/env bash
# Prints the licences of what the program includes on any platform, which have to travel with it.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

export LC_ALL=C

heading() { printf '\n======== %s ========\n\n' "$1"; }

# licences NAME FOLDER
licences() {
  local file found=
  heading "$1"
  for file in "$2"/{[Ll][Ii][Cc][Ee][Nn][CcSs][Ee],COPYING,NOTICE}*; do
    if [[ -f $file && $file != *.go ]]; then
      cat "$file"
      echo
      found=true
    fi
  done
  [[ -n $found ]] || die "$1 has no licence file in $2."
}

echo "cloudpilot-console includes the work of others, under these licences."
heading "The pages' scripts"
cat internal/web/static/THIRD-PARTY-LICENSE.txt

# Some packages of Go leave its licence out of GOROOT. The golang.org/x modules have the same one.
licences "Go's standard library" "$(go list -f '{{.Module.Dir}}' golang.org/x/oauth2)"

for platform in "${platforms[@]}"; do
  GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 \
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/cloudpilot-console
done | sort -u |
  while read -r module folder; do
    licences "$module" "$folder"
  done
