{{- if not .Values.remote.enabled -}}
{{- $http := eq .Values.slack.transport "http" -}}
{{- $secrets := dict
  "admission" (ternary (printf "%s-admission" (include "kedabot.name" .)) "" .Values.admission.enabled)
  "kubeconfigs" .Values.kubeconfigs.existingSecret
  "validators" .Values.validators.existingSecret -}}
{{- if has .Values.validators.existingSecret (compact (list .Values.slack.existingSecret .Values.kubeconfigs.existingSecret $secrets.admission)) }}
{{- fail "validators.existingSecret must be a Secret of its own: a Validator can send its keys anywhere" }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "kedabot.config" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "kedabot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kedabot.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        # The one part of the config that needs a restart.
        kedabot.dev/clusters: {{ toJson .Values.config.clusters | sha256sum | trunc 12 | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "kedabot.name" . }}
      # A Service named kedabot would set variables that start with KEDABOT_.
      enableServiceLinks: false
      # The longest that a request which was acknowledged can take, after any preStop wait.
      terminationGracePeriodSeconds: 140
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "kedabot.selector" . | nindent 14 }}
      containers:
        - name: kedabot
          {{- with .Values.image }}
          image: {{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ default $.Chart.AppVersion .tag }}{{ end }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args: [run]
          env:
            {{- range list "SLACK_BOT_TOKEN" (ternary "SLACK_SIGNING_SECRET" "SLACK_APP_TOKEN" $http) }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $.Values.slack.existingSecret }}, key: {{ . }}}
            {{- end }}
            {{- with .Values.slack.apiURL }}
            - {name: SLACK_API_URL, value: {{ quote . }}}
            {{- end }}
            - name: KEDABOT_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: KEDABOT_CONFIG, value: /etc/kedabot/config/config.yaml}
            - {name: KEDABOT_OPS_LISTEN, value: ":8081"}
            {{- if $http }}
            - {name: KEDABOT_LISTEN, value: ":8080"}
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - {name: KEDABOT_WATCH_NAMESPACES, value: {{ join "," . | quote }}}
            {{- end }}
            {{- if .Values.admission.enabled }}
            - {name: KEDABOT_ADMISSION_LISTEN, value: ":9443"}
            - {name: KEDABOT_ADMISSION_CERT_DIR, value: /etc/kedabot/admission}
            {{- end }}
            {{- if .Values.validators.existingSecret }}
            - {name: KEDABOT_VALIDATOR_TOKEN_DIR, value: /etc/kedabot/validators}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: 8081}
            {{- if $http }}
            - {name: slack, containerPort: 8080}
            {{- end }}
            {{- if .Values.admission.enabled }}
            - {name: admission, containerPort: 9443}
            {{- end }}
          {{- if and (or $http .Values.admission.enabled) (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
          # Requests keep coming until the ingress has learned that this Pod is going, and Slack does not retry a command.
          lifecycle:
            preStop:
              sleep: {seconds: 10}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/kedabot/config, readOnly: true}
            {{- range $folder, $secret := $secrets }}{{ if $secret }}
            - {name: {{ $folder }}, mountPath: /etc/kedabot/{{ $folder }}, readOnly: true}
            {{- end }}{{ end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ include "kedabot.name" . }}}
        {{- range $folder, $secret := $secrets }}{{ if $secret }}
        - name: {{ $folder }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}{{ end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "kedabot.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8081, targetPort: metrics}
    {{- if $http }}
    - {name: slack, port: 80, targetPort: slack}
    {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # An outage of Slack's makes every Pod unready, and must not block a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kedabot.selector" . | nindent 6 }}
{{- end }}
{{- end }}
