apiVersion: v2
name: shop
version: 1.0.0
description: Has a schema, a subchart, random secrets, a free-form map and a feature that is off.
dependencies:
  - {name: cache, version: 1.0.0, condition: cache.enabled}
