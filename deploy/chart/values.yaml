# Required. No image is published: build deploy/Dockerfile, and push it where the cluster can pull it.
image:
  repository: ""
  # One of these two. The digest wins.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# The image that the lines which install the agent name, if other clusters pull it from elsewhere. Default: the one above.
agentImage: ""

# Required. The address that people open and commands call, such as https://console.example.com.
publicURL: ""

# Required. A Secret with the URL of PostgreSQL 15 or later.
database:
  secretName: ""
  secretKey: database-url

# Required, since a key that the console made itself would be printed into a pod's log.
adminKey:
  secretName: ""
  secretKey: admin-key

# A Secret with 32 bytes in base64, to encrypt stored texts, values and secrets. Pods read it when they start.
encryptionKey:
  secretName: ""
  secretKey: encryption-key

# Single sign-on, which is on when there is an issuer.
oidc:
  issuer: ""
  clientID: ""
  # A public client has no secret.
  clientSecret:
    secretName: ""
    secretKey: oidc-client-secret
  # The role of each group, such as {platform: admin, developers: viewer}.
  roles: {}
  # More roles, each for a group, a verified email or a domain, such as {group: shop, role: operator, selector: "team=shop"}.
  grants: []
  groupsClaim: ""
  scopes: []

# A kubernetes.io/tls Secret, for the pods to serve HTTPS themselves. They read it when they start.
tls:
  secretName: ""

# A ConfigMap of your own profiles, each under the key NAME.yaml. The pods read it when they start.
profiles:
  configMapName: ""

# The CIDRs of the proxies whose X-Forwarded-For is believed, such as the ingress controller's pods.
trustedProxies: []
# Publish the sample releases, which scale nothing.
samples: false
logLevel: info

service:
  type: ClusterIP
  # Default: 80, or 443 with tls.secretName.
  # port: 8443
  annotations: {}

# Its host is that of publicURL.
ingress:
  enabled: false
  className: ""
  # Leave it empty if the controller has the certificate already.
  tlsSecretName: ""
  # A cluster's report may have 32 MiB, and publishing may take 10 minutes. Other controllers need their own form of these.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 32m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "660"

replicas: 2
podDisruptionBudget:
  enabled: true

resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    # Publishing from a repository with the largest index allowed takes about 1 GiB.
    memory: 1536Mi

# With neither create nor name, the pods use the namespace's default one. It needs no role in the cluster.
serviceAccount:
  create: false
  # Default with create: the Deployment's name.
  name: ""
  # For a cloud identity, such as iam.gke.io/gcp-service-account. They need create.
  annotations: {}
  # Only for an extra container that calls Kubernetes or Vault. A cloud identity brings its own token.
  automountToken: false

# On OpenShift, set runAsUser, runAsGroup and fsGroup to null, and the cluster assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

nodeSelector: {}
tolerations: []
# Default: replicas prefer different nodes.
affinity: {}
# Default: replicas prefer different zones.
topologySpreadConstraints: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# For HTTPS_PROXY, say, or the certificate of a private authority.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Whole containers, which may mount extraVolumes. Put a database proxy in extraInitContainers with restartPolicy: Always
# and a startupProbe: it then starts before the console and stops after it. Before Kubernetes 1.29, use extraContainers.
extraInitContainers: []
extraContainers: []
