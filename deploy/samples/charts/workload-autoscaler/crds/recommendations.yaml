apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recommendations.samples.cloudpilot-console.example
spec:
  group: samples.cloudpilot-console.example
  names:
    kind: Recommendation
    plural: recommendations
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: The requests proposed for one workload. A sample; nothing acts on it.
          type: object
          properties:
            spec:
              type: object
              properties:
                workload:
                  type: string
