# A run: starting it, showing the console that it is alive, and ending it.

readonly heartbeat_seconds=2

start_run() {
  use_command_token
  local form=(--form-string "stage=start")
  add_variables CLUSTER_ID CLOUDPILOT_REBALANCE_VERSION CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION \
    ENABLE_NODE_AGENT STORAGE_CLASS SKIP_SC_VERIFICATION NODE_AGENT_TRACEFS_ENABLED NODE_AGENT_NODE_SELECTOR \
    CLOUDPILOT_PLAN CLOUDPILOT_TIMEOUT CLOUDPILOT_SKIP_PLACEMENT_CHECK CLOUDPILOT_ALLOW_STALE CLOUDPILOT_ALLOW_VERSION_JUMP
  step 'Start the run'
  ask start "${form[@]}"
  use_token "$(<"$dir/start/credential")"
  timeout=$(<"$dir/start/timeout")
  outage_seconds=$((timeout < 60 ? timeout : 60))

  trap 'end_run $?' EXIT
  trap 'interrupt 129' HUP
  trap 'interrupt 130' INT
  trap 'interrupt 143' TERM
  # It must not hold the caller's output open: whoever reads that would wait for it.
  heartbeat "$$" "$PPID" </dev/null >/dev/null 2>&1 &
  echo "$!" >"$dir/heartbeat"
  disown
}

is_plan() { [ -e "$dir/start/plan-only" ]; }

report_progress() {
  [ "$(call progress /dev/null --form journal=@- --max-time 5 <"$journal" 2>/dev/null)" = 200 ]
}

# The console takes silence for death, so this lasts as long as anything that could still change the cluster.
heartbeat() {
  local installer=$1 command=$2
  trap - EXIT TERM
  trap '' HUP INT
  set +e
  while sleep "$heartbeat_seconds" && [ -e "$journal" ]; do
    kill -0 "$installer" || kill -0 "$(cat "$dir/child")" || { [ -e "$dir/post-run-due" ] && kill -0 "$command"; } || return
    report_progress
  done
}

# supervise runs a long program where a signal can reach it. Its errors are in $dir/errors.
supervise() {
  local status=0
  "$@" <&0 >/dev/null 2>"$dir/errors" &
  child=$!
  echo "$child" >"$dir/child"
  wait "$child" || status=$?
  child=
  : >"$dir/child"
  return "$status"
}

# Helm needs the time to mark its release as failed, or the release would stay pending.
interrupt() {
  trap '' HUP INT TERM
  if [ -n "${child:-}" ]; then
    kill -TERM "$child" 2>/dev/null || true
    wait "$child" || true
  fi
  complain 'The run was interrupted. Run the command again to finish it.'
  exit "$1"
}

end_run() {
  local status=$1
  set +e
  trap '' HUP INT TERM
  if [ "$status" != 0 ] && [ -z "${complained:-}" ]; then
    complain "The installer stopped with status $status."
  fi
  if [ "$status" = 0 ] && [ -e "$dir/post-run" ] && ! is_plan; then
    record released
    step 'Post Run'
    : >"$dir/post-run-due"
    report_progress
  else
    finish_run "$status"
  fi
  exit "$status"
}

# An outage of the console loses the record of a run, and never changes its outcome.
finish_run() {
  record end "$1"
  kill "$(<"$dir/heartbeat")" 2>/dev/null || true
  local pause
  for pause in 1 2 4 0; do
    report_progress && return
    sleep "$pause"
  done
  say "    warning: The console could not be told how this run ended, so it will show the run as stalled." >&2
}

finish_after_post_run() {
  [ "$1" = 0 ] || record fail "Post Run exited with status $1. The charts were applied."
  finish_run "$1"
}
