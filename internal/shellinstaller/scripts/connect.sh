# Registers the cluster of the current kube context, and binds it to its record.
#
# Optional inputs, for what cannot be found:
#   CLOUDPILOT_REGION, CLOUDPILOT_ACCOUNT_ID, CLOUDPILOT_PROJECT_ID, CLOUDPILOT_LOCATION

# consult HINT asks a cloud's CLI, which happens only when the cluster itself does not tell.
consult() {
  case $1 in
    aws-account) aws sts get-caller-identity --query Account --output text ;;
    aws-region) aws configure get region ;;
    azure-subscription) az account show --query id --output tsv ;;
    gcp-project) gcloud config get-value project ;;
    gcp-region) gcloud config get-value compute/region ;;
    scaleway-project) scw config get default-project-id ;;
  esac
}

main() {
  begin "$2"
  use_command_token
  step 'Read the cluster'
  require_tools kubectl
  pin_context
  gather "$(identity_facts)" namespaces,nodes

  local hint answer form=(--form "facts=@-" --form-string "kubeconfig-cluster=$(kubectl config view --minify --output 'jsonpath={.clusters[0].name}' 2>/dev/null)")
  add_variables CLOUD_PROVIDER CLUSTER_NAME CLOUDPILOT_REGION CLOUDPILOT_ACCOUNT_ID CLOUDPILOT_PROJECT_ID CLOUDPILOT_LOCATION \
    AWS_REGION AWS_DEFAULT_REGION SCW_DEFAULT_PROJECT_ID
  step 'Register it'
  ask connect "${form[@]}"
  if [ -e "$dir/connect/consult" ]; then
    for hint in $(<"$dir/connect/consult"); do
      answer=$(consult "$hint" 2>/dev/null) || answer=
      form+=(--form-string "$hint=$answer")
    done
    ask connect "${form[@]}" --form-string consulted=true
  fi
}
