apiVersion: v2
name: cloudpilot-agent
description: Reports a cluster's autoscalers to its console and, if it is allowed to, applies their changes
type: application
version: 0.1.0
