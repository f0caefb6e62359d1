# Removes both releases, and says what stays.
#
# Optional inputs:
#   CLOUDPILOT_PLAN, CLOUDPILOT_TIMEOUT, CLOUDPILOT_ALLOW_STALE

gather_for_uninstall() {
  gather "$(identity_facts && facts_of CustomResourceDefinition .metadata.name)" namespaces,nodes,customresourcedefinitions
  local kind name
  while IFS=$'\t' read -r kind name; do
    if [ "$kind" = CustomResourceDefinition ] && [[ $name == nodeclaims.* ]]; then
      gather "$(facts_of NodeClaim .metadata.name)" "$name"
    fi
  done <<<"$(<"$dir/facts")"
}

remove_step() {
  if is_plan; then
    note "Would uninstall $title."
    return
  fi
  step "Uninstall $title"
  supervise helm uninstall "$release" --wait --timeout "${timeout}s" || fail "Helm failed."$'\n'"$(<"$dir/errors")"
  record applied "$number"
}

list_leftovers() {
  step 'List what is left behind'
  local object
  if [ -e "$dir/plan/namespace-stays" ]; then
    note "namespace/$namespace"
    for object in $(kubectl get persistentvolumeclaims,jobs,secrets --namespace "$namespace" --output name 2>/dev/null); do
      note "$object"
    done
  fi
  [ ! -e "$dir/plan/crds-stay" ] || note "The CRDs, with their objects: $(<"$dir/plan/crds-stay")"
  note "The console's record of this cluster, and any cloud identity."
}

main() {
  begin "$2"
  start_run

  step 'Read the cluster'
  prepare_helm
  gather_for_uninstall
  gather_history
  get_plan
  ask approve --form facts=@-

  each_step remove_step
  if is_plan; then
    say 'This was a plan. Nothing was changed.'
    return
  fi
  list_leftovers
  say "$(<"$dir/plan/done")"
}
