{{/* What the bot may do where autoscalers are. docs/permissions.md explains each right. */}}
{{- define "kedabot.namespacedRules" -}}
- apiGroups: [keda.sh]
  resources: [scaledobjects, scaledjobs]
  verbs: [get, list, watch{{ if not .Values.alertsOnly }}, patch{{ end }}]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch{{ if .Values.rbac.removeHPAs }}, delete{{ end }}]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [list, watch]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get]
{{- if .Values.rbac.readArgoCD }}
- apiGroups: [argoproj.io]
  resources: [applications]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [argocd-cm]
  verbs: [get]
{{- end }}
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
{{- end }}

{{- define "kedabot.clusterRules" -}}
{{- if not .Values.watchNamespaces -}}
{{ include "kedabot.namespacedRules" . }}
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
{{ end -}}
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    - scaledobjects.keda.sh
    {{- range list "alerts" "operations" "pauses" "schedules" "silences" "validators" }}
    - {{ . }}.kedabot.dev
    {{- end }}
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [kedabot-viewer, kedabot-responder, kedabot-operator]
  verbs: [get]
{{- end }}
