{{- include "console.check" . -}}
{{- $scheme := include "console.scheme" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "console.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "console.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "console.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "console.labels" . | fromYaml) (default dict .Values.podLabels) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- with include "console.serviceAccountName" . }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      # The console never talks to a cluster, not even its own. Only an extra container could need the token.
      automountServiceAccountToken: {{ (.Values.serviceAccount).automountToken | default false }}
      enableServiceLinks: false
      # Five seconds before the signal, twenty for open requests, and some to spare.
      terminationGracePeriodSeconds: 35
      securityContext:
        {{- include "console.podSecurityContext" . | nindent 8 }}
      {{- with .Values.extraInitContainers }}
      initContainers:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: console
          image: {{ include "console.image" .Values.image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            {{- include "console.environment" . | trim | nindent 12 }}
          ports:
            - name: {{ $scheme }}
              containerPort: 8080
          # Nothing answers until the database is migrated, and a replica waits up to ten minutes for another to do it.
          startupProbe:
            httpGet: {path: /healthz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 200
          # Not /readyz: a restart does not bring the database back.
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
          # Proxies still send requests for a moment after a pod is told to stop.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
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
          {{- if or .Values.tls.secretName .Values.profiles.configMapName .Values.extraVolumeMounts }}
          volumeMounts:
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /etc/cloudpilot-console/tls, readOnly: true}
            {{- end }}
            {{- if .Values.profiles.configMapName }}
            - {name: profiles, mountPath: /etc/cloudpilot-console/profiles, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if or .Values.tls.secretName .Values.profiles.configMapName .Values.extraVolumes }}
      volumes:
        {{- with .Values.tls.secretName }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with .Values.profiles.configMapName }}
        - name: profiles
          configMap:
            name: {{ quote . }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        # Not a second spread constraint, since the scheduler would ignore both on nodes that have no zone.
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "console.selector" . | nindent 20 }}
        {{- end }}
      topologySpreadConstraints:
        {{- if .Values.topologySpreadConstraints }}
        {{- toYaml .Values.topologySpreadConstraints | nindent 8 }}
        {{- else }}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "console.selector" . | nindent 14 }}
        {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
