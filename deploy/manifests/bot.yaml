---
# Source: kedabot/templates/bot.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
spec:
  maxUnavailable: 1
  # An outage of Slack's makes every Pod unready, and must not block a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kedabot
      app.kubernetes.io/instance: "kedabot"


---
# Source: kedabot/templates/bot.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
data:
  config.yaml: |
    {}


---
# Source: kedabot/templates/bot.yaml
apiVersion: v1
kind: Service
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
spec:
  selector:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
  ports:
    - {name: metrics, port: 8081, targetPort: metrics}


---
# Source: kedabot/templates/bot.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kedabot
  namespace: "kedabot"
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: kedabot
      app.kubernetes.io/instance: "kedabot"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kedabot
        app.kubernetes.io/instance: "kedabot"
      annotations:
        # The one part of the config that needs a restart.
        kedabot.dev/clusters: "74234e98afe7"
    spec:
      serviceAccountName: kedabot
      # A Service named kedabot would set variables that start with KEDABOT_.
      enableServiceLinks: false
      # The longest that a request which was acknowledged can take, after any preStop wait.
      terminationGracePeriodSeconds: 140
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kedabot
              app.kubernetes.io/instance: "kedabot"
      containers:
        - name: kedabot
          image: kedabot:0.4.0
          imagePullPolicy: IfNotPresent
          args: [run]
          env:
            - name: SLACK_BOT_TOKEN
              valueFrom:
                secretKeyRef: {name: "kedabot-slack", key: SLACK_BOT_TOKEN}
            - name: SLACK_APP_TOKEN
              valueFrom:
                secretKeyRef: {name: "kedabot-slack", key: SLACK_APP_TOKEN}
            - name: KEDABOT_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: KEDABOT_CONFIG, value: /etc/kedabot/config/config.yaml}
            - {name: KEDABOT_OPS_LISTEN, value: ":8081"}
          ports:
            - {name: metrics, containerPort: 8081}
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
          resources:
            limits:
              memory: 320Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/kedabot/config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: kedabot}


