# Waiting for a release's workloads, and finding out why they are not ready.
# It polls, since "helm --wait" and "kubectl wait" can pass on the old pods, and "rollout status" refuses OnDelete.

readonly daemon_set_seconds=15

# rows JSONPATH... prints a template that gives one line for each object, with | between the fields.
rows() {
  local field
  printf 'jsonpath={range .items[*]}'
  for field; do printf '{%s}|' "$field"; done
  printf '{"\\n"}{end}'
}

# survey sets unready and unready_daemon_sets to the release's workloads that have not finished rolling out.
survey() {
  local scope=(--namespace "$namespace") listing
  [ ! -e "$dir/approve/$number.other-namespaces" ] || scope=(--all-namespaces)
  unready='the API server does not answer' unready_daemon_sets=
  listing=$(kubectl get deployments,statefulsets,daemonsets "${scope[@]}" --selector app.kubernetes.io/managed-by=Helm --output "$(rows \
    '.metadata.annotations.meta\.helm\.sh/release-namespace' '.metadata.annotations.meta\.helm\.sh/release-name' \
    .kind .metadata.namespace .metadata.name .metadata.generation .status.observedGeneration \
    .spec.replicas .status.replicas .status.updatedReplicas .status.availableReplicas \
    .spec.updateStrategy.type .spec.updateStrategy.rollingUpdate.partition .status.updateRevision \
    .status.desiredNumberScheduled .status.updatedNumberScheduled .status.numberAvailable)" 2>/dev/null) || return 0

  unready=
  local owner_namespace owner kind in name generation observed wanted total updated available strategy partition revision nodes nodes_updated nodes_available _
  while IFS='|' read -r owner_namespace owner kind in name generation observed wanted total updated available \
    strategy partition revision nodes nodes_updated nodes_available _; do
    [ "$owner_namespace/$owner" = "$namespace/$release" ] || continue
    if [ "$kind" = DaemonSet ]; then
      [ "$strategy" != OnDelete ] || nodes_updated=$nodes
      ((observed >= generation && nodes_updated >= nodes && nodes_available >= nodes)) ||
        unready_daemon_sets+="${unready_daemon_sets:+, }$kind $name (${nodes_available:-0} of ${nodes:-0} pods ready)"
      continue
    fi
    [ "$strategy" != OnDelete ] || updated=$wanted
    ((observed >= generation && total == wanted && updated >= wanted - partition && available >= wanted)) && continue
    unready+="${unready:+, }$kind $name"
    if [ "$kind" = StatefulSet ] && ((observed >= generation)); then
      delete_stuck_pods "$in" "$name" "$revision"
    fi
  done <<<"$listing"
}

# A StatefulSet never replaces a pod that is not ready, so one that is stuck on an old spec stays stuck.
delete_stuck_pods() {
  local in=$1 owner=$2 revision=$3 pod pod_owner ready deleting _
  while IFS='|' read -r pod pod_owner ready deleting _; do
    if [ "$pod_owner" = "$owner" ] && [ "$ready" != True ] && [ -z "$deleting" ]; then
      kubectl delete pod "$pod" --namespace "$in" --wait=false >/dev/null 2>&1 && note "Deleted pod $pod, which was stuck on an old spec."
    fi
  done <<<"$(kubectl get pods --namespace "$in" --selector "controller-revision-hash,controller-revision-hash!=$revision" --output "$(rows \
    .metadata.name '.metadata.ownerReferences[0].name' '.status.conditions[?(@.type=="Ready")].status' .metadata.deletionTimestamp)" 2>/dev/null)"
  return 0
}

# pause_since START waits a little before the next look, and longer once it is clear that this will take a while.
pause_since() {
  if ((SECONDS - $1 < 10)); then sleep 0.3; else sleep 2; fi
}

wait_until_ready() {
  local start=$SECONDS
  : >"$dir/errors"
  while survey && [ -n "$unready" ]; do
    ((SECONDS - start <= timeout)) || return 1
    pause_since "$start"
  done
}

# A DaemonSet rolls node by node, and one sick node must not fail an install.
wait_for_daemon_sets() {
  local start=$SECONDS
  while [ -n "$unready_daemon_sets" ]; do
    if ((SECONDS - start > daemon_set_seconds || SECONDS - start > timeout)); then
      warn "Not ready yet: $unready_daemon_sets. The install goes on without it."
      local reasons
      reasons=$(pod_reasons)
      [ -z "$reasons" ] || warn "${reasons%%$'\n'*}"
      return
    fi
    pause_since "$start"
    survey
  done
}

belongs_to_step() {
  local workload
  [ -e "$dir/approve/$number.workload" ] || return 1
  for workload in $(<"$dir/approve/$number.workload"); do
    [[ $1 != *"$workload"* ]] || return 0
  done
  return 1
}

# pod_reasons prints what the scheduler or the kubelet says of the step's pods that are not ready.
pod_reasons() {
  local pod phase ready unscheduled waiting_for ended_by exit_code waiting_message not_ready _ shown=0
  while IFS='|' read -r pod phase ready unscheduled waiting_for ended_by exit_code not_ready waiting_message _; do
    if [ "$ready" = True ] || [ "$phase" = Succeeded ] || ! belongs_to_step "$pod" || ((++shown > 8)); then
      continue
    fi
    local reason=${unscheduled:-${waiting_for:+$waiting_for${waiting_message:+: $waiting_message}}}
    reason=${reason:-${ended_by:+$ended_by, exit code $exit_code}}
    printf 'Pod %s is %s: %s\n' "$pod" "$phase" "${reason:-${not_ready:-it has not started}}"
  done <<<"$(kubectl get pods --namespace "$namespace" --output "$(rows .metadata.name .status.phase \
    '.status.conditions[?(@.type=="Ready")].status' '.status.conditions[?(@.type=="PodScheduled")].message' \
    '.status..state.waiting.reason' '.status.containerStatuses[*].state.terminated.reason' \
    '.status.containerStatuses[*].state.terminated.exitCode' '.status.conditions[?(@.type=="Ready")].message' \
    '.status..state.waiting.message')" 2>/dev/null)"
}

# event_reasons covers what leaves no mark on a pod: one that could not be made, or a volume that did not come.
event_reasons() {
  local name reason message _ seen=
  while IFS='|' read -r name reason message _; do
    case $reason in
      FailedCreate | FailedMount | FailedAttachVolume | ProvisioningFailed | Unhealthy)
        if belongs_to_step "$name" && [[ $seen != *"|$name $reason|"* ]]; then
          seen+="|$name $reason|"
          printf '%s: %s: %s\n' "$name" "$reason" "$message"
        fi
        ;;
    esac
  done <<<"$(kubectl get events --namespace "$namespace" --field-selector type=Warning --output "$(rows .involvedObject.name .reason .message)" 2>/dev/null)"
}

explain_unready() { complain "$(pod_reasons)"$'\n'"$(event_reasons)"; }
