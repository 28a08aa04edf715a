# expect: requests-missing
# The default is for memory only.
apiVersion: v1
kind: LimitRange
metadata: {name: caps}
spec: {limits: [{type: Container, default: {memory: 1Gi}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers: [{name: app, image: x}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - {type: cpu, metricType: Utilization, metadata: {value: "60"}}
