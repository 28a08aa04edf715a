# Lets every namespace's admin bind a Slack channel to kedabot's roles there. The label adds this rule to the role "admin".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kedabot-binder
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [kedabot-viewer, kedabot-responder, kedabot-operator]
    verbs: [bind]
