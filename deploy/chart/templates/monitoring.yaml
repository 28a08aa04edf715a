{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
  {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "kedabot.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $own := printf "{namespace=%q}" .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kedabot.metadata" . | nindent 2 }}
  {{- with .Values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    - name: kedabot
      rules:
        - alert: KedabotDown
          expr: absent(kedabot_leader{{ $own }} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No Pod of kedabot leads, so no reminder, automatic resume or alert is sent.
            description: Look at its Pods. kubectl get pauses in its namespace shows what is paused.
        - alert: KedabotCannotReachSlack
          expr: max(kedabot_slack_up{{ $own }}) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: kedabot cannot reach Slack, so commands fail and reminders wait.
            description: Run kedabot doctor in one of its Pods.
        - alert: KedabotCannotReachCluster
          expr: max by (cluster, exported_cluster) (kedabot_cluster_up{{ $own }}) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: kedabot cannot reach a cluster, so it can neither pause nor resume there.
        - alert: KedabotConfigInvalid
          expr: min(kedabot_config_valid{{ $own }}) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: kedabot's config has a bad edit, and a new Pod would not start with it.
{{- end }}
