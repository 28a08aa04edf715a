# expect: threshold-unused
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec: {template: {spec: {containers: [{name: app}]}}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  maxReplicaCount: 1
  triggers: [{type: redis, metadata: {address: "cache.shop:6379", listName: work, listLength: "100"}}]
