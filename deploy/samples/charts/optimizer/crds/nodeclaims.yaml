apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeclaims.samples.cloudpilot-console.example
spec:
  group: samples.cloudpilot-console.example
  names:
    kind: NodeClaim
    plural: nodeclaims
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A request for one node. A sample; nothing acts on it.
          type: object
          properties:
            spec:
              type: object
              properties:
                nodePool:
                  type: string
