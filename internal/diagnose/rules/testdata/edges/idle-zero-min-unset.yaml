# expect: replica-bounds
# KEDA counts an absent minimum as 0.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers: [{name: app, image: x, resources: {requests: {cpu: 200m, memory: 128Mi}}}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  idleReplicaCount: 0
  triggers:
    - {type: prometheus, metadata: {serverAddress: "http://prometheus.invalid", query: up, threshold: "20"}}
