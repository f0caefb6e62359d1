#!/bin/sh
# Stands in for aws and gcloud, by the name that it is called under. The kubeconfig that it hands out is LAB_KUBECONFIG.
case "${0##*/} $*" in
  'aws sts get-caller-identity'*'--query Account'*) echo 012345678901 ;;
  'aws sts get-caller-identity'*) echo '{"Account": "012345678901"}' ;;
  'aws eks update-kubeconfig '*' --kubeconfig '*)
    for word; do
      [ "${previous:-}" != --kubeconfig ] || exec cp "$LAB_KUBECONFIG" "$word"
      previous=$word
    done
    ;;
  'gcloud config get-value project') echo demo-project ;;
  'gcloud container clusters get-credentials '*) cp "$LAB_KUBECONFIG" "$KUBECONFIG" ;;
  *) echo "There is no stand-in for: ${0##*/} $*" >&2 && exit 1 ;;
esac
