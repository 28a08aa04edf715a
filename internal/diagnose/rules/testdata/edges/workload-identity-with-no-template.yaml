# expect: template-missing
apiVersion: example.invalid/v1
kind: Pool
metadata: {name: worker}
spec: {size: 2}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: role}
spec: {podIdentity: {provider: aws, identityOwner: workload}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {apiVersion: example.invalid/v1, kind: Pool, name: worker}
  triggers: [{type: aws-sqs-queue, metadata: {queueURL: work, awsRegion: eu-west-1}, authenticationRef: {name: role}}]
