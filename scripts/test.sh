#!/usr/bin/env bash
# Runs go test with the pinned tools first on PATH. Arguments go to go test.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

export PATH=$PWD/.tools/bin:$PATH
# The linker and the tests would otherwise spend much of their time collecting garbage.
export GOGC=${GOGC:-400}

if [[ -z ${CI:-} ]]; then
  exec go test -timeout 25m "$@"
fi
# CI runs the whole of go vet separately, and vetting here would analyse every dependency a second time.
go test -timeout 25m -vet=off -json "$@" | go run ./scripts/testreport
