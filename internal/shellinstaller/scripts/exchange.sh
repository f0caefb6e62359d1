# Finds the record that is bound to the current kube context, and runs its Workload Autoscaler command.
#
# Optional inputs, which win over the record's settings and its Pre Run:
#   ENABLE_NODE_AGENT, STORAGE_CLASS

main() {
  begin "$2"
  use_command_token
  step "Find the cluster's record"
  require_tools kubectl
  pin_context
  gather "$(identity_facts)" namespaces

  local form=(--form "facts=@-")
  add_variables ENABLE_NODE_AGENT STORAGE_CLASS
  ask exchange "${form[@]}"
  trap - PIPE
  exec bash "$dir/exchange/command"
}
