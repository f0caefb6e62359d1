# Changing the cluster, one step of the plan at a time, and undoing a step that fails.

# helm_changing COMMAND... runs an upgrade or a rollback. Helm 4 has to be told to take back fields that were edited by hand.
helm_changing() {
  local method=(--timeout "${timeout}s")
  if is_helm_3; then
    :
  elif [ -e "$work/needs-merge" ]; then
    method+=(--server-side=false)
  else
    method+=(--server-side=true --force-conflicts)
  fi
  supervise helm "$@" "${method[@]}"
}

newest_revision() { helm get all "$release" --template '{{.Release.Version}}' 2>/dev/null || echo 0; }

roll_back_to() {
  helm_changing rollback "$release" "$1" && return
  is_helm_3 && return 1
  supervise helm rollback "$release" "$1" --server-side=false --timeout "${timeout}s"
}

# A hook Job that never ran keeps its bad selector, and can block the next one of its name.
delete_hook_jobs() {
  local jobs=$work/toolbox/templates/hook-jobs.yaml
  [ ! -e "$jobs" ] || kubectl delete --filename "$jobs" --ignore-not-found --wait=false >/dev/null 2>&1 || true
}

# Helm 3 compares an upgrade with the last good revision, so what a failed one changed would stay live unless it is undone first.
recover_release() {
  step "Recover release $release"
  note "$(<"$plan.recover")"
  delete_hook_jobs
  if [ -e "$plan.recover-by-uninstall" ]; then
    supervise helm uninstall "$release" --no-hooks --wait --timeout "${timeout}s" ||
      fail "Release $release could not be cleared."$'\n'"$(redacted_errors)"
  elif [ -e "$plan.recover-by-rollback" ] && ! roll_back_to "$good_revision"; then
    warn "The rollback failed, so the upgrade goes on from the release as it is. $(redacted_errors)"
    last_revision=$(newest_revision)
    return
  fi
  last_revision=$(newest_revision)
  [ ! -e "$plan.recover-by-rollback" ] || good_revision=$last_revision
}

apply_crds() {
  [ -e "$work/crds.yaml" ] || return 0
  step "Apply the CRDs of $title"
  kubectl apply --server-side --force-conflicts --field-manager=cloudpilot-console --filename "$work/crds.yaml" >/dev/null 2>"$dir/errors" ||
    fail "The CRDs could not be applied. Release $release is as it was."$'\n'"$(<"$dir/errors")"
  if [ -e "$dir/approve/$number.uses-crds" ]; then
    supervise kubectl wait --for condition=Established --filename "$work/crds.yaml" --timeout "${timeout}s" ||
      fail "The CRDs did not become ready."$'\n'"$(<"$dir/errors")"
  fi
}

apply_step() {
  local work=$dir/step-$number
  # The first step of each release says where it stands. good_revision is empty until a revision has been deployed.
  if [ -e "$plan.last-revision" ]; then
    last_revision=$(<"$plan.last-revision") good_revision=
    [ -e "$plan.first-install" ] || good_revision=$(<"$plan.live-revision")
    [ ! -e "$plan.recover" ] || recover_release
  fi
  apply_crds

  step "$(<"$plan.action")"
  if ! with_values helm_changing upgrade --install --create-namespace --reset-values --skip-crds; then
    complain "Helm failed."$'\n'"$(redacted_errors)"
    abandon_step
  fi
  step 'Wait for its pods'
  if ! wait_until_ready; then
    complain "Not ready after $timeout seconds: $unready."
    abandon_step
  fi
  wait_for_daemon_sets
  apply_overlays
  record applied "$number"
  last_revision=$((last_revision + 1))
  good_revision=$last_revision
}

abandon_step() {
  local failure
  failure=$(<"$dir/errors")
  explain_unready
  if [ -z "$good_revision" ]; then
    complain 'This first install stays in place for inspection. Correct the cause, and run the command again.'
  elif [[ $failure == *'another operation'* ]] || [ "$(newest_revision)" = "$last_revision" ]; then
    complain "Helm did not change release $release. The CRDs were not undone."
  else
    step "Roll back release $release"
    delete_hook_jobs
    roll_back_to "$good_revision" ||
      fail "The rollback failed too. The next run will try it again. The CRDs were not undone."$'\n'"$(redacted_errors)"
    wait_until_ready || warn "Still not ready after the rollback: $unready."
    note "Rolled back to revision $good_revision. The CRDs were not undone."
  fi
  exit 1
}
