# What the installer adds to each chart. docs/profiles.md describes the format.
# The vendor does not publish its installers' arguments, so these are inferred from its documentation.

rules:
  - name: controller-resources
    charts: [aws, azure, gcp]
    layer: generated
    values:
      controller:
        resources:
          requests: {cpu: "1", memory: 1Gi}

  - name: cluster-name
    charts: [aws, azure]
    layer: explicit
    values:
      settings:
        clusterName: ${clusterName}

  - name: aws-any-node
    charts: [aws]
    layer: explicit
    values:
      affinity: {nodeAffinity: null}

  - name: aws-identity
    charts: [aws]
    layer: explicit
    when: identity
    values:
      serviceAccount:
        annotations:
          eks.amazonaws.com/role-arn: ${identity}

  - name: azure-any-node
    charts: [azure]
    layer: generated
    values:
      affinity: {nodeAffinity: null}

  - name: azure-controller
    charts: [azure]
    layer: generated
    values:
      tolerations:
        - {key: CriticalAddonsOnly, operator: Exists}
        - &spot {key: kubernetes.azure.com/scalesetpriority, operator: Equal, value: spot, effect: NoSchedule}
      controller:
        env:
          - {name: AZURE_SUBSCRIPTION_ID, value: "${accountID}"}
          - {name: LOCATION, value: "${clusterLocation}"}

  - name: azure-identity
    charts: [azure]
    layer: explicit
    when: identity
    values:
      serviceAccount:
        annotations:
          azure.workload.identity/client-id: ${identity}
      podLabels:
        azure.workload.identity/use: "true"

  - name: gcp-cluster
    charts: [gcp]
    layer: explicit
    values:
      controller:
        settings:
          projectID: ${projectID}
          clusterName: ${clusterName}
          clusterLocation: ${clusterLocation}

  - name: gcp-identity
    charts: [gcp]
    layer: explicit
    when: identity
    values:
      serviceAccount:
        annotations:
          iam.gke.io/gcp-service-account: ${identity}
      credentials: {enabled: false}

  - name: azure-spot-workloads
    charts: [workloadAutoscaler]
    providers: [azure]
    layer: generated
    values:
      tolerations: [*spot]
      certGenerator: {tolerations: [*spot]}
      victoriaMetrics: {tolerations: [*spot]}
      nodeAgent: {tolerations: [*spot]}

charts:
  aws:
    images: [controller.image.repository]
    paths: {overlayGate: settings.featureGates.nodeOverlay}
  azure:
    images: [controller.image.repository]
    paths: {overlayGate: settings.featureGates.nodeOverlay}
    placeholders:
      CLUSTER_NAME: clusterName
      CLUSTER_ID: clusterID
      CLUSTER_REGION: region
      LOCATION: clusterLocation
      AZURE_LOCATION: clusterLocation
      AZURE_SUBSCRIPTION_ID: accountID
  gcp:
    images: [controller.image.repository]
    paths: {overlayGate: controller.featureGates.nodeOverlay}
  workloadAutoscaler:
    images: [image.*.repository]
    paths:
      nodeAgent: nodeAgent.enable
      nodeAgentSelector: nodeAgent.nodeSelector
      tracefs: nodeAgent.tracefs.enabled
      storageClass: victoriaMetrics.storageClass
