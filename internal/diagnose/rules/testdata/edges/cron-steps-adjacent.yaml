# expect: tolerance-coarse
# One window opens a minute after the other closes.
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
  triggers:
    - {type: cron, metadata: {timezone: Etc/UTC, start: "0 6 * * *", end: "59 11 * * *", desiredReplicas: "40"}}
    - {type: cron, metadata: {timezone: Etc/UTC, start: "0 12 * * *", end: "0 20 * * *", desiredReplicas: "42"}}
