# For Karpenter's own charts, whose node affinity keeps the controller off the nodes that it manages.
extends: cloudpilot
without: [aws-any-node, azure-any-node]

# What the controllers demand, as read in pkg/operator/options of Karpenter 1.14, its AWS and Azure providers 1.14,
# and its GCP provider 0.5.
options:
  - {variable: LOG_LEVEL, charts: [aws, azure, gcp], path: logLevel, oneOf: [debug, info, error]}
  - {variable: PREFERENCE_POLICY, charts: [aws, azure, gcp], path: settings.preferencePolicy, oneOf: [Respect, Ignore]}
  - {variable: MIN_VALUES_POLICY, charts: [aws, azure, gcp], path: settings.minValuesPolicy, oneOf: [Strict, BestEffort]}
  - {variable: BATCH_MAX_DURATION, charts: [aws, azure, gcp], path: settings.batchMaxDuration, minDuration: 0s}
  - {variable: BATCH_IDLE_DURATION, charts: [aws, azure, gcp], path: settings.batchIdleDuration, minDuration: 0s}
  - variable: VM_MEMORY_OVERHEAD_PERCENT
    charts: [aws, azure, gcp]
    path: settings.vmMemoryOverheadPercent
    pattern: '0|0?\.\d+'
    wants: a fraction below 1, such as 0.075 for 7.5%

  - {variable: CLUSTER_NAME, charts: [aws, azure], path: settings.clusterName, required: true}
  - variable: CLUSTER_ENDPOINT
    charts: [aws]
    path: settings.clusterEndpoint
    pattern: &url '\w+://[^/:\s]\S*'
    wants: &whole-url a whole URL, with https:// before the host
  - variable: INTERRUPTION_QUEUE
    charts: [aws]
    path: settings.interruptionQueue
    pattern: '[\w-]{1,80}(\.fifo)?'
    wants: the name of an SQS queue, and not its ARN or URL
  - {variable: RESERVED_ENIS, charts: [aws], path: settings.reservedENIs, pattern: '\d+', wants: a whole number from 0}
  - {variable: AMI_REFRESH_INTERVAL, charts: [aws], path: settings.amiRefreshInterval, minDuration: 1m}
  - {variable: SUBNET_REFRESH_INTERVAL, charts: [aws], path: settings.subnetRefreshInterval, minDuration: 1m}

  - {variable: CLUSTER_ENDPOINT, charts: [azure], path: settings.clusterEndpoint, required: true, pattern: *url, wants: *whole-url}
  - {variable: KUBELET_BOOTSTRAP_TOKEN, charts: [azure], required: true}
  - {variable: SSH_PUBLIC_KEY, charts: [azure], required: true}
  - variable: VNET_SUBNET_ID
    charts: [azure]
    required: true
    pattern: '(?i)/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.Network/virtualNetworks/[^/]+/subnets/[^/]+'
    wants: a subnet's whole resource ID, from /subscriptions/ to /subnets/NAME
  - {variable: AZURE_NODE_RESOURCE_GROUP, charts: [azure], required: true}
  - {variable: NETWORK_PLUGIN, charts: [azure], oneOf: [azure, none]}
  - {variable: NETWORK_PLUGIN_MODE, charts: [azure], oneOf: [overlay]}
  - {variable: NETWORK_DATAPLANE, charts: [azure], oneOf: [azure, cilium]}

  - {variable: PROJECT_ID, charts: [gcp], path: controller.settings.projectID, required: true}
  - {variable: CLUSTER_LOCATION, charts: [gcp], path: controller.settings.clusterLocation, required: true}
  - {variable: CLUSTER_NAME, charts: [gcp], path: controller.settings.clusterName, required: true}
