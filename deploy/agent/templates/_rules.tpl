{{/* The kinds that the autoscalers' charts have in their own namespace. Helm keeps its history in Secrets. */}}
{{- define "agent.namespacedKinds" -}}
- {apiGroups: [""], resources: [configmaps, persistentvolumeclaims, resourcequotas, secrets, serviceaccounts, services]}
- {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers]}
- {apiGroups: [batch], resources: [cronjobs, jobs]}
- {apiGroups: [monitoring.coreos.com], resources: [podmonitors, prometheusrules, servicemonitors]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies]}
- {apiGroups: [policy], resources: [poddisruptionbudgets]}
{{- range .Values.extraKinds.inReleaseNamespaces }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{/* Their other kinds. Karpenter also has roles in kube-system and kube-node-lease. */}}
{{- define "agent.clusterKinds" -}}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings, clusterroles, rolebindings, roles]}
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses]}
- {apiGroups: [karpenter.sh, samples.cloudpilot-console.example], resources: [nodeoverlays]}
{{- range .Values.extraKinds.clusterWide }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{/* It takes kinds as YAML, and verbs. */}}
{{- define "agent.rules" -}}
{{- range first . | fromYamlArray }}
- {{ set . "verbs" (last $) | toJson }}
{{- end }}
{{- end -}}

{{- define "agent.namespacedRules" -}}
{{- $verbs := list "get" "list" }}
{{- /* Helm watches its hooks. */}}
{{- if .Values.apply }}{{ $verbs = concat $verbs (list "watch" "create" "update" "patch" "delete") }}{{ end }}
{{- include "agent.rules" (list (include "agent.namespacedKinds" .) $verbs) }}
{{- if .Values.apply }}
# A dry run asks whether pods are admitted, a StatefulSet's stuck pod is deleted, and events say why a run failed.
- {apiGroups: [""], resources: [pods], verbs: [get, watch, create, patch, delete]}
- {apiGroups: [""], resources: [events], verbs: [list]}
{{- end }}
{{- end -}}

{{- define "agent.clusterRules" -}}
{{- $verbs := list "get" "list" }}
{{- if .Values.apply }}{{ $verbs = concat $verbs (list "watch" "create" "update" "patch" "delete") }}{{ end }}
{{- include "agent.rules" (list (include "agent.clusterKinds" .) $verbs) }}
# Which cluster this is, and whether an autoscaler runs in it under another name.
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
- {apiGroups: [""], resources: [nodes], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [list]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
{{- if .Values.apply }}
# It may delete no CRD, since that would delete the CRD's objects.
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create, update, patch]}
# A chart's roles hold rights that the agent does not. Whoever may make and bind any role can become cluster-admin.
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, roles], verbs: [bind, escalate]}
# Whether the pods fit and have their storage, and what a change of CRDs would lose.
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
- {apiGroups: [karpenter.sh], resources: [nodeclaims, nodepools], verbs: [list]}
- {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list]}
- {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: [list]}
- {apiGroups: [karpenter.k8s.gcp], resources: [gcenodeclasses], verbs: [list]}
- {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers], verbs: [list]}
- apiGroups: [samples.cloudpilot-console.example]
  resources: [autoscalingpolicies, capacitybuffers, nodeclaims, nodepools, recommendations, updatewindows]
  verbs: [list]
{{- end }}
{{- end -}}
