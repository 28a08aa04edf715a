{{/* CEL for: two variables are the same maps, but for the keys listed. */}}
{{- define "kedabot.sameBut" -}}
{{- $name := index . 0 }}{{ $keys := index . 1 -}}
variables.{{ $name }}.all(k, k in {{ $keys }} || k in variables.{{ $name }}Was && variables.{{ $name }}[k] == variables.{{ $name }}Was[k]) &&
variables.{{ $name }}Was.all(k, k in {{ $keys }} || k in variables.{{ $name }})
{{- end }}

{{/* A field of the new and the old object as two variables, which are empty maps if it is missing. */}}
{{- define "kedabot.field" -}}
- name: {{ index . 0 }}
  expression: dyn(object).?{{ index . 1 }}.orValue({})
- name: {{ index . 0 }}Was
  expression: dyn(oldObject).?{{ index . 1 }}.orValue({})
{{- end }}

{{- if .Values.rbac.confine }}
{{- $name := printf "%s-confine" (include "kedabot.globalName" .) }}
{{- $hpa := "spec.?advanced.?horizontalPodAutoscalerConfig" }}
{{- $limits := or .Values.allowLimits .Values.config.allowLimits }}
{{- $fields := list }}
{{- $allowed := list }}
{{- $levels := list }}
{{- if $limits }}
{{- $fields = list "'minReplicaCount'" "'maxReplicaCount'" }}
{{- $allowed = list "its bounds" }}
{{- end }}
{{- if .Values.config.allowSpecChanges }}
{{- $fields = append $fields "'advanced'" }}
{{- $allowed = append $allowed "a tolerance" }}
{{- $levels = list
  (list "advanced" "spec.?advanced" "['horizontalPodAutoscalerConfig']")
  (list "hpa" $hpa "['behavior']")
  (list "behavior" (print $hpa ".?behavior") "['scaleUp', 'scaleDown']")
  (list "up" (print $hpa ".?behavior.?scaleUp") "['tolerance']")
  (list "down" (print $hpa ".?behavior.?scaleDown") "['tolerance']") }}
{{- end }}
{{- $levels = prepend $levels (list "spec" "spec" (printf "[%s]" (join ", " $fields))) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  {{- include "kedabot.labels" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [keda.sh]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [scaledobjects, scaledjobs]
  matchConditions:
    - name: only-the-bot
      {{- with .Values.rbac.confineUsers }}
      expression: {{ printf "request.userInfo.username.matches(r'%s')" . | quote }}
      {{- else }}
      expression: request.userInfo.username == '{{ include "kedabot.user" . }}'
      {{- end }}
  variables:
    - name: pauseKeys
      expression: >-
        ['autoscaling.keda.sh/paused', 'autoscaling.keda.sh/paused-replicas',
        'autoscaling.keda.sh/paused-scale-in', 'autoscaling.keda.sh/paused-scale-out',
        'kedabot.dev/paused-by', 'kedabot.dev/reason', 'kedabot.dev/until', 'kedabot.dev/operation', 'kedabot.dev/limit',
        'kedabot.dev/auto-resume', 'kedabot.dev/previous', 'kedabot.dev/holds']
    {{- include "kedabot.field" (list "meta" "metadata") | nindent 4 }}
    {{- include "kedabot.field" (list "notes" "metadata.?annotations") | nindent 4 }}
    - name: fluxKeys
      expression: >-
        ['kedabot.dev/limit-added', 'kustomize.toolkit.fluxcd.io/reconcile', 'helm.toolkit.fluxcd.io/driftDetection']
        {{- if not $limits }}
        {{- /* What a limit has added can still be taken off after limits have been turned off. */}}
        .filter(k, 'kedabot.dev/limit-added' in variables.notesWas && !(k in variables.notes))
        {{- end }}
    {{- range $levels }}
    {{- include "kedabot.field" . | nindent 4 }}
    {{- end }}
  validations:
    - message: kedabot may change no annotation but those of a pause
      expression: >-
        {{- include "kedabot.sameBut" (list "notes" "(variables.pauseKeys + variables.fluxKeys)") | nindent 8 }}
    - message: kedabot may not change labels, owners or finalizers
      expression: >-
        {{- include "kedabot.sameBut" (list "meta" "['annotations', 'managedFields', 'generation', 'resourceVersion']") | nindent 8 }}
    {{- range $levels }}
    - message: kedabot may not change the spec{{ with $allowed }}, but for {{ join " and " . }}{{ end }}
      expression: >-
        {{- include "kedabot.sameBut" (list (index . 0) (index . 2)) | nindent 8 }}
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  {{- include "kedabot.labels" . | nindent 2 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
