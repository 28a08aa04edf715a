{{- define "kedabot.name" -}}
{{ ternary .Release.Name (printf "%s-kedabot" .Release.Name) (contains "kedabot" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{/* The name of what lies outside the release's namespace, where another release may be too. */}}
{{- define "kedabot.globalName" -}}
{{- $name := include "kedabot.name" . -}}
{{ ternary $name (printf "%s-%s" $name .Release.Namespace) (eq $name .Release.Namespace) }}
{{- end }}

{{- define "kedabot.selector" -}}
app.kubernetes.io/name: kedabot
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "kedabot.labels" -}}
labels:
  {{- include "kedabot.selector" . | nindent 2 }}
{{- end }}

{{- define "kedabot.metadata" -}}
name: {{ include "kedabot.name" . }}
namespace: {{ .Release.Namespace | quote }}
{{ include "kedabot.labels" . }}
{{- end }}

{{- define "kedabot.user" -}}
{{ default (printf "system:serviceaccount:%s:%s" .Release.Namespace (include "kedabot.name" .)) .Values.remote.user }}
{{- end }}

{{- define "kedabot.subjects" -}}
subjects:
  {{- if .Values.remote.user }}
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: {{ quote .Values.remote.user }}}
  {{- else }}
  - kind: ServiceAccount
    name: {{ include "kedabot.name" . }}
    namespace: {{ .Release.Namespace | quote }}
  {{- end }}
{{- end }}

{{/* Each bound channel gets an entry, so that kedabot doctor knows of it. */}}
{{- define "kedabot.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $channels := default dict $config.channels -}}
{{- range .Values.bindings -}}
  {{- if and .channel (not (hasKey $channels .channel)) }}{{ $_ := set $channels .channel dict }}{{ end -}}
{{- end -}}
{{- if $channels }}{{ $_ := set $config "channels" $channels }}{{ end -}}
{{- if .Values.alertsOnly }}{{ $_ := set $config "alertsOnly" true }}{{ end -}}
{{- if .Values.allowLimits }}{{ $_ := set $config "allowLimits" true }}{{ end -}}
{{ toYaml $config }}
{{- end }}
