{{- if .Values.admission.enabled }}
{{- if .Values.remote.enabled }}{{ fail "admission.enabled needs the bot in this cluster, so it rules out remote.enabled" }}{{ end }}
{{- $name := printf "%s-admission" (include "kedabot.name" .) }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $ca := "" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kedabot.labels" . | nindent 2 }}
spec:
  # A Pod that cannot reach Slack is not ready, but can still answer here.
  publishNotReadyAddresses: true
  selector:
    {{- include "kedabot.selector" . | nindent 4 }}
  ports:
    - {name: admission, port: 443, targetPort: admission}
{{- if .Values.admission.certManager.enabled }}
{{- if not .Values.admission.certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
spec:
  secretName: {{ $name }}
  dnsNames: [{{ $host }}]
  issuerRef: {{ default (dict "name" (include "kedabot.name" .)) .Values.admission.certManager.issuerRef | toJson }}
{{- else }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $authority := genCA $name 3650 }}
{{- $pair := genSignedCert $name nil (list $host) 3650 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $ca = get $data "ca.crt" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kedabot.labels" . | nindent 2 }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "kedabot.globalName" . }}
  {{- include "kedabot.labels" . | nindent 2 }}
  {{- if not $ca }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "kedabot.name" . }}
  {{- end }}
webhooks:
  - name: validate.kedabot.dev
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}, path: /validate}
      {{- with $ca }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [keda.sh], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [scaledobjects, scaledjobs]}
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE, UPDATE], resources: [horizontalpodautoscalers]}
    # A pause, and KEDA bringing its HPA back, never wait for the bot.
    matchConditions:
      - name: the-spec-changes
        expression: oldObject == null || object.spec != oldObject.spec
      - name: not-made-by-keda
        expression: >-
          request.kind.kind != 'HorizontalPodAutoscaler' ||
          !has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(o, o.kind == 'ScaledObject')
    namespaceSelector:
      {{- with .Values.admission.namespaceSelector }}
      {{- toYaml . | nindent 6 }}
      {{- else }}
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: {{ if .Values.watchNamespaces }}In{{ else }}NotIn{{ end }}
          values: {{ default (list "kube-system") .Values.watchNamespaces | toJson }}
      {{- end }}
    failurePolicy: {{ .Values.admission.failurePolicy }}
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
{{- end }}
