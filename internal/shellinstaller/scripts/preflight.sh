# Trying a step of the plan without changing anything.

download() {
  local sha256=$1 file=$2
  insist "files/$sha256" "$file"
  if [ "$http_status" != 200 ]; then
    mv "$file" "$dir/reply"
    read_reply files
  fi
  [ "$(sha256_of "$file")" = "$sha256" ] ||
    fail "A download for $title has the wrong SHA-256 checksum, so it was not used. A proxy may have answered in place of the console."
}

fetch_step() {
  mkdir "$work"
  download "$(<"$plan.chart")" "$work/chart.tgz"
  [ ! -e "$plan.crds" ] || download "$(<"$plan.crds")" "$work/crds.yaml"
  mv "$plan.generated" "$work/generated.yaml"
  mv "$plan.cleared" "$work/cleared.yaml"
  mv "$plan.explicit" "$work/explicit.yaml"

  : >"$work/live.yaml"
  if [ -e "$plan.live-revision" ]; then
    helm get values "$release" --revision "$(<"$plan.live-revision")" --output yaml >"$work/live.yaml" 2>"$dir/errors" ||
      fail "helm could not read the values of release $release. $(<"$dir/errors")"
  fi
  if [ -e "$plan.variable" ]; then
    local variable
    variable=$(<"$plan.variable")
    # Helm 4 can lose a last line that has no newline.
    printf '%s\n' "${!variable:-}" >"$work/customer.yaml"
  else
    mv "$work/live.yaml" "$work/customer.yaml"
    : >"$work/live.yaml"
  fi
}

# with_values COMMAND... adds the release, the chart and its layers. As files they need no escaping, and stay out of ps.
with_values() {
  "$@" "$release" "$work/chart.tgz" --namespace "$namespace" --values "$work/generated.yaml" --values "$work/customer.yaml" \
    --values "$work/cleared.yaml" --values "$work/explicit.yaml"
}

values_name() {
  if [ -e "$plan.variable" ]; then echo "the values in $(<"$plan.variable")"; else echo 'the live values'; fi
}

render_step() {
  # The dry run that follows checks the fields, so Helm can save itself the download of the schemas.
  local flags=(--skip-tests --disable-openapi-validation) against_cluster=(--dry-run=server) pattern='"gitVersion": *"([^"]+)"'
  [ -e "$plan.first-install" ] || flags+=(--is-upgrade)
  ! is_helm_3 || against_cluster+=(--validate)
  with_values helm template "${flags[@]}" "${against_cluster[@]}" >"$work/manifest.yaml" 2>"$dir/errors" && return
  # Helm cannot look up an object whose CRD is not there yet. The dry run then tells the chart's own CRDs from missing ones.
  if [[ $(<"$dir/errors") == *'no matches for kind'* && $(kubectl get --raw /version) =~ $pattern ]]; then
    with_values helm template "${flags[@]}" --kube-version "${BASH_REMATCH[1]}" >"$work/manifest.yaml" 2>"$dir/errors" && return
  fi
  fail "Helm refuses $title with $(values_name). Nothing was changed."$'\n'"$(redacted_errors)"
}

examine_step() {
  : >"$work/previous.yaml"
  if [ -e "$plan.show-diff" ] && [ -e "$plan.live-revision" ]; then
    local live=("$release" --revision "$(<"$plan.live-revision")")
    { helm get manifest "${live[@]}" && helm get hooks "${live[@]}"; } >"$work/previous.yaml" 2>"$dir/errors" ||
      fail "helm could not read release $release. $(<"$dir/errors")"
  fi
  toolbox --values "$plan.toolbox" --output-dir . \
    --set-file manifest=manifest.yaml,previous=previous.yaml,live=live.yaml,generated=generated.yaml,explicit=explicit.yaml \
    >/dev/null 2>"$dir/errors" || fail "The objects of $title could not be read. Nothing was changed."$'\n'"$(redacted_errors)"
}

# Helm's own dry run sends nothing to the API server, and so passes invalid objects and changes to immutable fields.
dry_run_step() {
  local objects=(--filename "$work/toolbox/templates/objects.yaml" --output name) passed
  [ ! -e "$work/crds.yaml" ] || objects+=(--filename "$work/crds.yaml")
  passed=$(kubectl apply --server-side --force-conflicts --field-manager=helm --dry-run=server "${objects[@]}" 2>"$dir/errors") && return
  # An apply keeps fields that the new objects rule out, such as rollingUpdate beside Recreate, and Helm's own merge
  # drops them. So an object also passes if it is good as a replacement.
  if [ -e "$plan.live-revision" ]; then
    local all
    passed+=$'\n'$(kubectl replace --dry-run=server "${objects[@]}" 2>/dev/null || true)
    if all=$(kubectl create --dry-run=client "${objects[@]}" 2>/dev/null) && has_every_line "$passed" "$all"; then
      : >"$work/needs-merge"
      return
    fi
  fi
  fail "Kubernetes refuses $title with $(values_name). Nothing was changed."$'\n'"$(redacted_errors)"
}

has_every_line() {
  local line
  while IFS= read -r line; do
    [[ $'\n'$1$'\n' == *$'\n'"$line"$'\n'* ]] || return
  done <<<"$2"
}

check_step() {
  local work=$dir/step-$number
  step "Check $title"
  fetch_step
  render_step
  examine_step
  dry_run_step
  dry_run_overlays
  form+=(--form "report-$number=@\"$work/toolbox/templates/report.yaml\"")
}

preflight() {
  local form=(--form facts=@-)
  write_toolbox
  each_step check_step
  step 'Check that the pods fit the nodes'
  ask approve "${form[@]}"
}

show_diff() {
  [ -e "$plan.show-diff" ] || return 0
  step "Changes for $title"
  [ ! -e "$plan.crd-names" ] || note "CRDs to apply: $(<"$plan.crd-names")"
  local output=$dir/step-$number/toolbox/templates
  # The first two lines are Helm's heading.
  if diff -u -F '^[A-Z]' -L "$release (live)" -L "$release (planned)" <(tail -n +3 "$output/before.yaml") <(tail -n +3 "$output/after.yaml"); then
    note 'The objects of the release stay as they are.'
  fi
  show_overlays
}
