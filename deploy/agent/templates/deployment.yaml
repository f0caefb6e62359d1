{{- include "agent.check" . -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "agent.metadata" (list . .Release.Namespace) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "agent.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "agent.labels" . | fromYaml) (default dict .Values.podLabels) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "agent.name" . }}
      enableServiceLinks: false
      # Thirty seconds for a run to stop, and some to spare.
      terminationGracePeriodSeconds: 40
      securityContext:
        {{- include "agent.podSecurityContext" . | nindent 8 }}
      containers:
        - name: agent
          image: {{ include "agent.image" .Values.image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [agent, --interval, {{ quote .Values.interval }}, --probes, ":8081"]
          env:
            {{- include "agent.environment" . | nindent 12 }}
          {{- with .Values.extraEnvFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: probes, containerPort: 8081}
          # Not /readyz: a restart does not bring the console back.
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with .Values.caBundle.configMapName }}
          volumeMounts:
            - {name: ca-bundle, mountPath: /etc/cloudpilot-agent, readOnly: true}
      volumes:
        - name: ca-bundle
          configMap:
            name: {{ quote . }}
            items: [{key: {{ quote $.Values.caBundle.key }}, path: ca.crt}]
      {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: karpenter.sh/nodepool, operator: DoesNotExist}
                  - {key: node.cloudpilot.ai/managed, operator: NotIn, values: ["true"]}
        {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
