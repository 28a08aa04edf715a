# expect: trigger-invalid
# KEDA knows Sunday only as 0, although kedabot's own schedules take 7 too.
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
  minReplicaCount: 1
  maxReplicaCount: 6
  triggers:
    - {type: cron, metadata: {timezone: Etc/UTC, start: "0 6 * * 7", end: "0 20 * * *", desiredReplicas: "3"}}
