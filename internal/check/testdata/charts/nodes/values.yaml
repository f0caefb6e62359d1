enabled: true
replicas: 2
hostNetwork: false
shareProcesses: true
terminationGracePeriodSeconds:
maxUnavailable: 1
logLevel: info
podLabels: {}
initContainers: {}
nodeSelector:
  kubernetes.io/os: linux
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: karpenter.sh/nodepool, operator: DoesNotExist}
serviceAccount: {create: true, name: "", annotations: {}}
serviceMonitor: {enabled: false, interval: 30s}
controller:
  image: {repository: registry.example.com/nodes, tag: "1.0"}
  env: []
  envFrom: []
  resources: {}
  sidecars: []
  metrics: {port: 8080}
  healthProbe: {port: 8081}
settings:
  clusterName: ""
  clusterEndpoint: ""
  interruptionQueue: ""
  batchMaxDuration: 10s
  amiRefreshInterval: 1m
  vmMemoryOverheadPercent: 0.075
  reservedENIs: "0"
  ignoreDRARequests: true
  queueDepth: 100
  tags: {}
  featureGates: {nodeOverlay: false, nodeRepair: true, NodeRepair: true}
