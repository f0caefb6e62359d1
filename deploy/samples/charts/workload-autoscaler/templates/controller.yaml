apiVersion: apps/v1
kind: Deployment
metadata: {{- include "component.metadata" (list . "cloudpilot-workload-autoscaler" "controller") | nindent 2 }}
spec:
  replicas: {{ toJson .Values.replicas }}
  selector:
    matchLabels: {{- include "sample.selector" (list . "controller") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sample.labels" (list . "controller" .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: cloudpilot-workload-autoscaler
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: controller
          {{- include "component.container" (list .Values.image.controller .Values.resources) | nindent 10 }}
          env:
            - name: LOG_LEVEL
              value: {{ quote .Values.logLevel }}
            - name: LIMITER_QUOTA_PER_WINDOW
              value: {{ quote .Values.limiter.quotaPerWindow }}
            - name: LIMITER_BURST
              value: {{ quote .Values.limiter.burst }}
            - name: LIMITER_WINDOW_SECONDS
              value: {{ quote .Values.limiter.windowSeconds }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
