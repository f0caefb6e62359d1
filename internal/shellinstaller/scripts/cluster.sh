# Reaching the cluster, and describing it to the console.

readonly namespace=cloudpilot

# Switching context in another terminal must not send half of a run to another cluster.
pin_context() {
  context=$(command kubectl config current-context 2>"$dir/errors") && return
  # A pod needs no context. Elsewhere kubectl would fall back to localhost:8080, which is often the console itself.
  [ -n "${KUBERNETES_SERVICE_HOST:-}" ] ||
    fail "kubectl has no current context. Set KUBECONFIG, or choose one with kubectl config use-context."$'\n'"$(<"$dir/errors")"
}

kubectl() { command kubectl ${context:+"--context=$context"} "$@"; }

# facts_of KIND JSONPATH... prints a template that gives one line of tab-separated fields for each object of the kind.
facts_of() {
  local kind=$1 field
  shift
  printf '{range .items[?(@.kind=="%s")]}%s' "$kind" "$kind"
  for field; do printf '{"\\t"}{%s}' "$field"; done
  printf '{"\\n"}{end}'
}

identity_facts() {
  printf '{range .items[?(@.metadata.name=="%s")]}{.kind}-named{"\\t"}{.metadata.name}{"\\t"}{.metadata.uid}{"\\t"}{.status.phase}{"\\n"}{end}' \
    kube-system "$namespace"
  facts_of Node .metadata.name .metadata.labels .spec.taints .spec.unschedulable .spec.providerID
}

# gather TEMPLATE ARGUMENTS... adds to the facts. Errors stay on the terminal, where a sign-in prompt has to be seen.
gather() {
  local template=$1
  shift
  kubectl get "$@" --output "jsonpath=$template" >>"$dir/facts" ||
    fail "kubectl could not read the cluster${context:+ of context $context}. Check the kube context, and that it has cluster-admin rights."
}
