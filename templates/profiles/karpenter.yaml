# For Karpenter's own charts, whose node affinity keeps the controller off the nodes that it manages.
extends: cloudpilot
without: [aws-any-node, azure-any-node]
