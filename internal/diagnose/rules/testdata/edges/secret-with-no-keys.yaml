# expect: secret-undivided
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec: {template: {spec: {containers: [{name: app}]}}}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: cache}
spec:
  awsSecretManager:
    podIdentity: {provider: aws}
    region: eu-west-1
    secrets: [{parameter: username, name: cache}, {parameter: password, name: cache}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  triggers: [{type: redis, metadata: {address: "cache.shop:6379", listName: work}, authenticationRef: {name: cache}}]
