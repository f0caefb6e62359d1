{{- if .Values.nodeAgent.enable }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "component.metadata" (list . "cloudpilot-node-agent" "node-agent") | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "sample.selector" (list . "node-agent") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sample.labels" (list . "node-agent" dict) | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      tolerations:
        - operator: Exists
        {{- with .Values.nodeAgent.tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.nodeAgent.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: node-agent
          {{- include "component.container" (list .Values.image.nodeAgent .Values.nodeAgent.resources) | nindent 10 }}
          volumeMounts:
            - name: debugfs
              mountPath: /host/sys/kernel/debug
              readOnly: true
            {{- if .Values.nodeAgent.tracefs.enabled }}
            - name: tracefs
              mountPath: /host/sys/kernel/tracing
              readOnly: true
            {{- end }}
      volumes:
        - name: debugfs
          hostPath:
            path: /sys/kernel/debug
        {{- if .Values.nodeAgent.tracefs.enabled }}
        - name: tracefs
          hostPath:
            path: /sys/kernel/tracing
        {{- end }}
{{- end }}
