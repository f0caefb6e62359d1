apiVersion: v1
kind: Service
metadata: {{- include "component.metadata" (list . "cloudpilot-victoria-metrics" "victoria-metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "sample.selector" (list . "victoria-metrics") | nindent 4 }}
  ports:
    - name: http
      port: 8428
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "component.metadata" (list . "cloudpilot-victoria-metrics" "victoria-metrics") | nindent 2 }}
spec:
  replicas: 1
  serviceName: cloudpilot-victoria-metrics
  selector:
    matchLabels: {{- include "sample.selector" (list . "victoria-metrics") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sample.labels" (list . "victoria-metrics" dict) | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- with .Values.victoriaMetrics.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: victoria-metrics
          {{- include "component.container" (list .Values.image.victoriaMetrics .Values.victoriaMetrics.resources) | nindent 10 }}
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.victoriaMetrics.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.victoriaMetrics.storageSize }}
