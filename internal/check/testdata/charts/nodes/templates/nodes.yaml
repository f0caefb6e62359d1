{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name | default "nodes" }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
---
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: nodes}
spec: {endpoints: [{interval: {{ .Values.serviceMonitor.interval }}}]}
{{- end }}
---
{{- if .Values.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: nodes}
spec:
  replicas: {{ .Values.replicas }}
  strategy: {rollingUpdate: {maxUnavailable: {{ toJson .Values.maxUnavailable }}}}
  template:
    metadata: {labels: {{ toJson .Values.podLabels }}}
    spec:
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.shareProcesses }}
      shareProcessNamespace: {{ . }}
      {{- end }}
      {{- with .Values.terminationGracePeriodSeconds }}
      terminationGracePeriodSeconds: {{ . }}
      {{- end }}
      {{- with .Values.initContainers }}
      initContainers: {{ toJson . }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: controller
          image: "{{ .Values.controller.image.repository }}:{{ .Values.controller.image.tag }}"
          resources: {{ toJson .Values.controller.resources }}
          ports:
            - containerPort: {{ .Values.controller.metrics.port }}
            - containerPort: {{ .Values.controller.healthProbe.port }}
          envFrom: {{ toJson .Values.controller.envFrom }}
          env:
            - {name: HEALTH_PROBE_PORT, value: "{{ .Values.controller.healthProbe.port }}"}
            - {name: LOG_LEVEL, value: "{{ .Values.logLevel }}"}
            {{- with .Values.settings }}
            - {name: FEATURE_GATES, value: "NodeOverlay={{ .featureGates.nodeOverlay }},NodeRepair={{ .featureGates.nodeRepair }}"}
            {{- range $key, $value := .tags }}
            - {name: TAG_{{ $key }}, value: "{{ $key }}={{ $value }}"}
            {{- end }}
            {{- range $name, $value := dict "CLUSTER_NAME" .clusterName "CLUSTER_ENDPOINT" .clusterEndpoint "INTERRUPTION_QUEUE" .interruptionQueue
              "BATCH_MAX_DURATION" .batchMaxDuration "AMI_REFRESH_INTERVAL" .amiRefreshInterval "RESERVED_ENIS" .reservedENIs
              "VM_MEMORY_OVERHEAD_PERCENT" .vmMemoryOverheadPercent "IGNORE_DRA_REQUESTS" .ignoreDRARequests
              "QUEUE_DEPTH" .queueDepth }}
            {{- with $value }}
            - {name: {{ $name }}, value: "{{ . }}"}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- range .Values.controller.env }}
            - {{ toJson . }}
            {{- end }}
        {{- range .Values.controller.sidecars }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
