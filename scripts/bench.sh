#!/usr/bin/env bash
# Runs the benchmarks of docs/performance.md, one at a time. Each runs, even after one has failed.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

export PATH=$PWD/.tools/bin:$PATH

status=0
measure() { go test -run '^$' -timeout 30m -bench "$1" -benchtime "$2" "$3" || status=1; }

measure Commands 50x ./cmd/cloudpilot-console
measure Growth 200x ./cmd/cloudpilot-console
measure Agents 6x ./cmd/cloudpilot-console
measure Rollout 1x ./cmd/cloudpilot-console
measure Check 100x ./internal/httpapi
measure ValueSet 3x ./internal/httpapi
measure 'Keys|Hostile' 3x ./internal/check
measure Reinstall 10x ./internal/e2e
measure IdleAgent 20x ./internal/e2e
exit "$status"
