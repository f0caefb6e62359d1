# Required. It is the console's own image. None is published: build deploy/Dockerfile, and push it where the cluster can
# pull it. Keep it no newer than the console.
image:
  repository: ""
  # One of these two. The digest wins.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required. The console's address, such as https://console.example.com.
consoleURL: ""

# A Secret with an API key that has the role agent. The pod reads it when it starts.
key:
  secretName: cloudpilot-agent
  secretKey: key

# False lets the agent only read. True gives it the rights to apply, which include making any role, and so amount to
# cluster-admin. The cluster's autoUpgrade and autoApply settings say whether it uses them.
apply: false

# The namespaces of the autoscalers' Helm releases, which are the only ones whose Secrets it can read.
# One that does not exist is made, and stays when the agent is removed.
releaseNamespaces: [cloudpilot]

# For kinds that your charts have and this one does not know. Each is like {apiGroups: [example.com], resources: [widgets]}.
# The agent may read them and, with apply, change them.
extraKinds:
  inReleaseNamespaces: []
  clusterWide: []

# How often it reports. A second at least.
interval: 30s
# How many seconds a run waits for pods before it rolls back.
timeoutSeconds: 600

# A ConfigMap with the certificates of a private authority, for the console's address.
caBundle:
  configMapName: ""
  key: ca.crt

# A proxy for the console's address. The API server is never reached through it.
proxy:
  url: ""
  noProxy: []

# For ${env:NAME} references in stored values, say, or a proxy's address that holds a password.
extraEnv: []
extraEnvFrom: []

# The console gives work to one at a time.
replicas: 1

resources:
  requests:
    cpu: 10m
    memory: 100Mi
  limits:
    # A run takes up to 200 MB.
    memory: 512Mi

# On OpenShift, set runAsUser and runAsGroup to null, and the cluster assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

# Default: off the nodes that Karpenter or CloudPilot manages, since a bad change of the autoscaler may take those away.
affinity: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
priorityClassName: ""
podAnnotations: {}
podLabels: {}
