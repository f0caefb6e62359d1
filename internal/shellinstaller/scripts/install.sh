# Installs or upgrades the autoscalers. The console decides which, from the command's token.
#
# Optional inputs:
#   CLOUDPILOT_NA_HELM_VALUES, CLOUDPILOT_WA_HELM_VALUES   YAML for each chart
#   ENABLE_NODE_AGENT, NODE_AGENT_NODE_SELECTOR, NODE_AGENT_TRACEFS_ENABLED, STORAGE_CLASS, SKIP_SC_VERIFICATION
#   CLOUDPILOT_PLAN, CLOUDPILOT_TIMEOUT
#   CLOUDPILOT_SKIP_PLACEMENT_CHECK, CLOUDPILOT_ALLOW_STALE, CLOUDPILOT_ALLOW_VERSION_JUMP

main() {
  begin "$2"
  if [ "$1" = finish ]; then
    finish_after_post_run "$3"
    return
  fi
  start_run

  step 'Read the cluster'
  prepare_helm
  ! is_plan || require_tools diff
  gather_for_install
  look_for_overlays
  gather_history
  gather_overlays
  gather_leases
  get_plan

  preflight
  if is_plan; then
    each_step show_diff
    say 'This was a plan. Nothing was changed.'
    return
  fi
  each_step apply_step
  say "$(<"$dir/plan/done")"
}
