# expect: pause-annotation
# A ScaledJob has no count.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: batch, annotations: {autoscaling.keda.sh/paused-replicas: "0"}}
spec:
  jobTargetRef: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: x}]}}}
  triggers:
    - {type: prometheus, metadata: {serverAddress: "http://prometheus.invalid", query: up, threshold: "20"}}
