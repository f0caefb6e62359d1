apiVersion: batch/v1
kind: Job
metadata: {{- include "component.metadata" (list . "cloudpilot-cert-generator" "cert-generator") | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  # A second try would fail the same way, ten seconds later.
  backoffLimit: 0
  template:
    metadata:
      labels: {{- include "sample.labels" (list . "cert-generator" dict) | nindent 8 }}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- with .Values.certGenerator.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: cert-generator
          {{- include "component.container" (list .Values.image.certGenerator .Values.certGenerator.resources) | nindent 10 }}
          # With this argument pause prints its version and exits; without it, it never ends.
          args: ["-v"]
