#!/usr/bin/env bash
# Builds the program for every platform, as FOLDER/cloudpilot-console_OS_ARCH. A console serves them all as runners.
# Usage: build-runners.sh FOLDER VERSION
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

for platform in "${platforms[@]}"; do
  say "Building the program for $platform"
  # The version names the commit. Go's own stamp would differ between a clone and a worktree.
  GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 go build -trimpath -buildvcs=false \
    -ldflags="-s -w -X main.version=$2" -o "$1/cloudpilot-console_${platform/\//_}" ./cmd/cloudpilot-console
done
