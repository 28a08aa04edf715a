{{- if and .Values.alertsOnly (or .Values.rbac.removeHPAs .Values.config.allowSpecChanges .Values.allowLimits .Values.config.allowLimits) }}
{{- fail "alertsOnly rules out rbac.removeHPAs, allowLimits and config.allowSpecChanges" }}
{{- end }}
{{- if and .Values.remote.user (not .Values.remote.enabled) }}{{ fail "remote.user needs remote.enabled" }}{{ end }}
{{- $global := include "kedabot.globalName" . }}
{{- if not .Values.remote.user -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $global }}
  {{- include "kedabot.labels" . | nindent 2 }}
rules:
  {{- include "kedabot.clusterRules" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $global }}
  {{- include "kedabot.labels" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $global }}}
{{ include "kedabot.subjects" . }}
{{- range .Values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $global }}-watch
  namespace: {{ quote . }}
  {{- include "kedabot.labels" $ | nindent 2 }}
rules:
  {{- include "kedabot.namespacedRules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $global }}-watch
  namespace: {{ quote . }}
  {{- include "kedabot.labels" $ | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $global }}-watch}
{{ include "kedabot.subjects" $ }}
{{- end }}
{{- if not .Values.remote.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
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
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "kedabot.name" . }}}
{{ include "kedabot.subjects" . }}
{{- end }}
{{- if .Values.rbac.createRoles }}
{{- range $role, $verbs := dict "viewer" "get, list" "responder" "get, list, freeze, resume" "operator" "get, list, freeze, resume, pause, silence, schedule, limit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kedabot-{{ $role }}
  {{- include "kedabot.labels" $ | nindent 2 }}
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs]
    verbs: [{{ $verbs }}]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
{{- end }}
{{- end }}
