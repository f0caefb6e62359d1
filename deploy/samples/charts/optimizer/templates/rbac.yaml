apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "optimizer.metadata" . | nindent 2 }}
rules:
  - apiGroups: [samples.cloudpilot-console.example]
    resources: [nodeclaims, nodeoverlays, nodepools]
    verbs: [get, list, watch]
  {{- with .Values.additionalClusterRoleRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "optimizer.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "optimizer.fullname" . | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "optimizer.serviceAccountName" . | quote }}
    namespace: {{ .Release.Namespace | quote }}
