apiVersion: v2
name: nodes
description: A node autoscaler whose templates take values as loosely as real ones do.
version: 1.0.0
