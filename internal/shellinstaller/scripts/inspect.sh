# Looking at the cluster, and asking the console what to do about it.

# Helm has settings of its own that would send it to another cluster than the one that kubectl checks.
prepare_helm() {
  require_tools helm kubectl
  pin_context
  if [ -n "${HELM_KUBEAPISERVER:-}" ] || [ "${HELM_KUBECONTEXT:-$context}" != "$context" ]; then
    fail "HELM_KUBECONTEXT or HELM_KUBEAPISERVER points helm at another cluster than kubectl. Unset it, and choose the cluster with kubectl config use-context."
  fi
  # Debug output holds the values.
  export HELM_KUBECONTEXT=$context HELM_NAMESPACE=$namespace HELM_DEBUG=false
  helm_version=$(helm version --template '{{.Version}}' 2>/dev/null) || fail 'helm version failed. The installer needs Helm 3.14 or later, or 4.'
}

is_helm_3() { [[ $helm_version == v3.* || $helm_version == 3.* ]]; }

gather_for_install() {
  gather "$(
    identity_facts
    facts_of StorageClass .metadata.name .volumeBindingMode .metadata.creationTimestamp \
      '.metadata.annotations.storageclass\.kubernetes\.io/is-default-class' \
      '.metadata.annotations.storageclass\.beta\.kubernetes\.io/is-default-class'
    facts_of PriorityClass .metadata.name
    facts_of Secret .metadata.name
    facts_of StatefulSet .metadata.name '.spec.volumeClaimTemplates[*].spec.storageClassName'
    facts_of DaemonSet .metadata.name '.spec.template.spec.volumes[*].hostPath.path'
  )" namespaces,nodes,storageclasses,priorityclasses,secrets,statefulsets,daemonsets --namespace "$namespace"
}

# Leases matter only to a first install of the Node Autoscaler.
gather_leases() {
  [[ -e $dir/start/check-leases && ! -e $dir/deployed ]] || return 0
  gather "$(facts_of Lease .metadata.namespace .spec.holderIdentity .spec.renewTime .spec.leaseDurationSeconds)" \
    leases --all-namespaces --field-selector metadata.name=karpenter-leader-election
}

gather_history() {
  local release history
  for release in $(<"$dir/start/release"); do
    if ! history=$(helm history "$release" --output json 2>"$dir/errors"); then
      [[ $(<"$dir/errors") == *'release: not found'* ]] || fail "helm could not read release $release. $(<"$dir/errors")"
      history='[]'
    fi
    [[ $history != *'"status":"deployed"'* ]] || : >"$dir/deployed"
    printf 'History\t%s\t%s\n' "$release" "$history" >>"$dir/facts"
  done
}

# The console holds back its answer while it finds out whether an earlier run is still alive.
get_plan() {
  local form=(--form facts=@- --form-string "helm=$helm_version")
  ask plan "${form[@]}"
  [ ! -e "$dir/plan/again" ] || note 'An earlier run did not finish. Waiting to see whether it is still going.'
  while [ -e "$dir/plan/again" ]; do
    sleep 1
    ask plan "${form[@]}"
  done
  steps=$(<"$dir/plan/steps")
}

# each_step FUNCTION calls it for each step of the plan, with the step's variables set.
each_step() {
  local number plan release title
  for ((number = 1; number <= steps; number++)); do
    plan=$dir/plan/$number
    release=$(<"$plan.release") title=$(<"$plan.title")
    "$1"
  done
}
