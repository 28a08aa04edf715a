---
# Source: kedabot/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kedabot
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs]
    verbs: [get, list, watch, patch]
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get]
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [list, watch]
  - apiGroups: [keda.sh]
    resources: [triggerauthentications]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
  - apiGroups: [external.metrics.k8s.io]
    resources: ["*"]
    verbs: [list]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [keda.sh]
    resources: [clustertriggerauthentications]
    verbs: [list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings, validatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - scaledobjects.keda.sh
      - alerts.kedabot.dev
      - operations.kedabot.dev
      - pauses.kedabot.dev
      - schedules.kedabot.dev
      - silences.kedabot.dev
      - validators.kedabot.dev
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [kedabot-viewer, kedabot-responder, kedabot-operator]
    verbs: [get]


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kedabot-operator
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs]
    verbs: [get, list, freeze, resume, pause, silence, schedule, limit]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kedabot-responder
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs]
    verbs: [get, list, freeze, resume]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kedabot-viewer
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kedabot
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kedabot}
subjects:
  - kind: ServiceAccount
    name: kedabot
    namespace: "kedabot"


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
rules:
  - apiGroups: [kedabot.dev]
    resources: [operations, pauses, alerts, silences, schedules]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [kedabot.dev]
    resources: [validators]
    verbs: [get, list, watch]
  - apiGroups: [kedabot.dev]
    resources: [validators/status]
    verbs: [update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]


---
# Source: kedabot/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kedabot}
subjects:
  - kind: ServiceAccount
    name: kedabot
    namespace: "kedabot"


