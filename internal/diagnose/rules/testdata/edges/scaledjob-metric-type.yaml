# expect: trigger-invalid
# The operator refuses a metricType on a ScaledJob.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: batch}
spec:
  jobTargetRef: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: x}]}}}
  triggers:
    - {type: prometheus, metricType: AverageValue, metadata: {serverAddress: "http://prometheus.invalid", query: up, threshold: "20"}}
