apiVersion: v1
kind: ServiceAccount
metadata: {{- include "component.metadata" (list . "cloudpilot-workload-autoscaler" "controller") | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cloudpilot-workload-autoscaler
  labels: {{- include "sample.labels" (list . "controller" dict) | nindent 4 }}
rules:
  - apiGroups: [samples.cloudpilot-console.example]
    resources: [autoscalingpolicies, recommendations]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cloudpilot-workload-autoscaler
  labels: {{- include "sample.labels" (list . "controller" dict) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cloudpilot-workload-autoscaler
subjects:
  - kind: ServiceAccount
    name: cloudpilot-workload-autoscaler
    namespace: {{ .Release.Namespace | quote }}
