apiVersion: apps/v1
kind: Deployment
metadata: {{- include "optimizer.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ toJson .Values.replicas }}
  revisionHistoryLimit: {{ toJson .Values.revisionHistoryLimit }}
  {{- with .Values.strategy }}
  strategy: {{- toYaml . | nindent 4 }}
  {{- end }}
  selector:
    matchLabels: {{- include "optimizer.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sample.labels" (list . "optimizer" .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "optimizer.serviceAccountName" . | quote }}
      terminationGracePeriodSeconds: {{ toJson .Values.terminationGracePeriodSeconds }}
      dnsPolicy: {{ quote .Values.dnsPolicy }}
      schedulerName: {{ quote .Values.schedulerName }}
      {{- with .Values.hostNetwork }}
      hostNetwork: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.dnsConfig }}
      dnsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.initContainers }}
      initContainers: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ quote .Values.controller.containerName }}
          image: {{ include "sample.image" .Values.controller.image }}
          imagePullPolicy: {{ quote .Values.imagePullPolicy }}
          ports: {{- include "optimizer.ports" . | nindent 12 }}
          env:
            {{- include "optimizer.cloudEnv" . | nindent 12 }}
            {{- include "optimizer.logEnv" . | nindent 12 }}
            - name: CLUSTER_ENDPOINT
              value: {{ quote .Values.settings.clusterEndpoint }}
            - name: CLUSTER_CA_BUNDLE
              value: {{ quote .Values.settings.clusterCABundle }}
            - name: BATCH_MAX_DURATION
              value: {{ quote .Values.settings.batchMaxDuration }}
            - name: BATCH_IDLE_DURATION
              value: {{ quote .Values.settings.batchIdleDuration }}
            - name: VM_MEMORY_OVERHEAD_PERCENT
              value: {{ quote .Values.settings.vmMemoryOverheadPercent }}
            - name: PREFERENCE_POLICY
              value: {{ quote .Values.settings.preferencePolicy }}
            - name: MIN_VALUES_POLICY
              value: {{ quote .Values.settings.minValuesPolicy }}
            - name: FEATURE_GATES
              value: {{ include "optimizer.gates" .Values.settings.featureGates | quote }}
            {{- with .Values.controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.controller.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.controller.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.controller.securityContext }}
          securityContext: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.controller.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
        {{- with .Values.controller.sidecarContainer }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
