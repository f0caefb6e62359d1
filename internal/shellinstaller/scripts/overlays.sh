# NodeOverlays. The console says which to apply and which of its own to delete; it never names anyone else's.

readonly overlay_manager=(--server-side --force-conflicts --field-manager=cloudpilot-console)

# It runs beside the other reads, so its facts go to a file of their own.
look_for_overlays() {
  [ -e "$dir/start/overlay-resource" ] || return 0
  overlay_resource=$(<"$dir/start/overlay-resource")
  kubectl get "$overlay_resource" --output "jsonpath=$(facts_of NodeOverlay .metadata.name '.metadata.labels.app\.kubernetes\.io/managed-by')" \
    >"$dir/overlay-facts" 2>"$dir/overlay-errors" &
  overlay_reader=$!
}

gather_overlays() {
  [ -n "${overlay_reader:-}" ] || return 0
  if wait "$overlay_reader"; then
    overlay_crd_is_live=true
    cat "$dir/overlay-facts" >>"$dir/facts"
  elif [[ $(<"$dir/overlay-errors") != *"have a resource type"* && $(<"$dir/overlay-errors") != *'could not find the requested resource'* ]]; then
    fail "kubectl could not list the NodeOverlays. $(<"$dir/overlay-errors")"
  fi
}

# Where the CRD is missing or is about to be replaced, the console's check against the release's own CRD stands in for the API server's.
dry_run_overlays() {
  [ -e "$plan.overlays" ] && [ -n "${overlay_crd_is_live:-}" ] || return 0
  kubectl apply "${overlay_manager[@]}" --dry-run=server --filename - <"$plan.overlays" >/dev/null 2>"$dir/errors" && return
  if [ -e "$plan.overlay-crd-is-current" ] || [[ $(<"$dir/errors") == *denied* || $(<"$dir/errors") == *[Ff]orbidden* ]]; then
    fail "Kubernetes refuses the NodeOverlays. Nothing was changed."$'\n'"$(<"$dir/errors")"
  fi
}

show_overlays() {
  [ ! -e "$plan.pruned-overlays" ] || note "NodeOverlays to delete: $(<"$plan.pruned-overlays")"
  [ -e "$plan.overlays" ] || return 0
  note "NodeOverlays to apply: $(<"$plan.overlay-names")"
  local status=2
  if [ -n "${overlay_crd_is_live:-}" ]; then
    # The terminal's own choice of program might open a window.
    KUBECTL_EXTERNAL_DIFF='' kubectl diff "${overlay_manager[@]}" --filename - <"$plan.overlays" >"$dir/overlay-diff" 2>/dev/null && status=0 || status=$?
  fi
  case $status in
    0) note 'Their content stays as it is.' ;;
    1) name_overlays_in_diff <"$dir/overlay-diff" ;;
    *) diff -u -L 'NodeOverlays (live)' -L 'NodeOverlays (planned)' /dev/null "$plan.overlays" || true ;;
  esac
}

# kubectl heads each part with the paths of its temporary files.
name_overlays_in_diff() {
  local line name
  while IFS= read -r line; do
    name=${line##*.NodeOverlay..} name=${name%%[[:space:]]*}
    case $line in
      'diff '*) ;;
      '--- '*) printf '%s\n' "--- NodeOverlay $name (live)" ;;
      '+++ '*) printf '%s\n' "+++ NodeOverlay $name (planned)" ;;
      *) printf '%s\n' "$line" ;;
    esac
  done
}

# They follow the release, so that one which is rolled back leaves them as they were.
apply_overlays() {
  [ -e "$plan.overlays" ] || [ -e "$plan.pruned-overlays" ] || return 0
  step 'Apply the NodeOverlays'
  if [ -e "$plan.overlays" ]; then
    { kubectl wait --for condition=Established "customresourcedefinition/$overlay_resource" --timeout "${timeout}s" &&
      kubectl apply "${overlay_manager[@]}" --filename - <"$plan.overlays"; } >/dev/null 2>"$dir/errors" ||
      fail "The NodeOverlays could not be applied. The release itself is ready."$'\n'"$(<"$dir/errors")"
    note "Applied: $(<"$plan.overlay-names")"
  fi
  if [ -e "$plan.pruned-overlays" ]; then
    local names
    read -r -a names <"$plan.pruned-overlays"
    kubectl delete "$overlay_resource" "${names[@]}" --ignore-not-found --wait=false >/dev/null 2>"$dir/errors" ||
      fail "The NodeOverlays that the console no longer holds could not be deleted."$'\n'"$(<"$dir/errors")"
    note "Deleted: ${names[*]}"
  fi
}
