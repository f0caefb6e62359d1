apiVersion: apps/v1
kind: Deployment
metadata: {{- include "optimizer.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ toJson .Values.controller.replicaCount }}
  revisionHistoryLimit: {{ toJson .Values.controller.revisionHistoryLimit }}
  {{- with .Values.controller.strategy }}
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
      terminationGracePeriodSeconds: {{ toJson .Values.controller.terminationGracePeriodSeconds }}
      {{- with .Values.controller.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.controller.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.controller.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.controller.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.controller.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if .Values.credentials.enabled }}
      volumes:
        - name: credentials
          secret:
            secretName: {{ quote .Values.credentials.secretName }}
            optional: true
      {{- end }}
      containers:
        - name: optimizer
          image: {{ include "sample.image" (pick .Values.controller.image "repository" "tag") }}
          imagePullPolicy: {{ quote .Values.controller.image.pullPolicy }}
          ports: {{- include "optimizer.ports" . | nindent 12 }}
          env:
            - name: PROJECT_ID
              value: {{ quote .Values.controller.settings.projectID }}
            - name: CLUSTER_NAME
              value: {{ quote .Values.controller.settings.clusterName }}
            - name: CLUSTER_LOCATION
              value: {{ quote .Values.controller.settings.clusterLocation }}
            - name: NODE_LOCATION
              value: {{ quote .Values.controller.settings.nodeLocation }}
            - name: BATCH_MAX_DURATION
              value: {{ quote .Values.controller.settings.batchMaxDuration }}
            - name: BATCH_IDLE_DURATION
              value: {{ quote .Values.controller.settings.batchIdleDuration }}
            - name: VM_MEMORY_OVERHEAD_PERCENT
              value: {{ quote .Values.controller.settings.vmMemoryOverheadPercent }}
            - name: FEATURE_GATES
              value: {{ include "optimizer.gates" .Values.controller.featureGates | quote }}
            {{- include "optimizer.logEnv" . | nindent 12 }}
            {{- if .Values.credentials.enabled }}
            - name: GOOGLE_APPLICATION_CREDENTIALS
              value: {{ printf "/credentials/%v" .Values.credentials.secretKey | quote }}
            {{- end }}
            {{- with .Values.controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.controller.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.securityContext }}
          securityContext: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- if .Values.credentials.enabled }}
          volumeMounts:
            - name: credentials
              mountPath: /credentials
              readOnly: true
          {{- end }}
