apiVersion: v2
name: cloudpilot-console
description: The console that keeps each cluster's Pre Run and Post Run, and hands out the commands that install the autoscalers
type: application
version: 0.1.0
