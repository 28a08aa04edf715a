image:
  # A released chart names the image of its release. From a clone, build yours with: make image IMAGE=…
  repository: kedabot
  # Defaults to the chart's appVersion. A digest wins over it.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

slack:
  # A Secret of yours, with the key SLACK_BOT_TOKEN, and SLACK_APP_TOKEN or SLACK_SIGNING_SECRET.
  existingSecret: kedabot-slack
  # "socket" needs no ingress. "http" needs one.
  transport: socket
  apiURL: ""

# Who may do what. Each entry becomes a RoleBinding in each of its namespaces; "*" makes a ClusterRoleBinding.
bindings: []
#  - channel: C0123ABCD    # or "group: sre", for a group that the config gives out
#    role: operator        # viewer, responder or operator
#    namespaces: [payments]

# The config file, as in docs/configuration.md. It is reloaded when it changes.
config: {}

# The bot gets no right to write to autoscalers or workloads, and only raises alerts and answers questions.
alertsOnly: false
# Turns on /keda limit, which changes minReplicaCount and maxReplicaCount for a while.
allowLimits: false
# The only namespaces that the bot may read. With none, it reads the whole cluster.
watchNamespaces: []

rbac:
  # Creates kedabot-viewer, kedabot-responder and kedabot-operator. Turn it off for a second release in one cluster.
  createRoles: true
  # Lets the bot delete HPAs, for the button "Remove this HPA".
  removeHPAs: false
  # Lets the bot get Applications and the ConfigMap argocd-cm, to know whether a hold lasts under Argo CD.
  readArgoCD: true
  # A ValidatingAdmissionPolicy confines the bot to the pause annotations, and the fields that you allow. It needs Kubernetes 1.30.
  confine: true
  # A regular expression for the users that it confines, if not exactly the bot.
  confineUsers: ""

# The admission webhook of docs/guardrails.md. config.admission says what it denies; by default it only warns.
admission:
  enabled: false
  # With Fail, no autoscaler can be created or have its spec changed while the bot is down. Pauses always pass.
  failurePolicy: Ignore
  # Defaults to watchNamespaces, or to every namespace but kube-system.
  namespaceSelector: {}
  # Without cert-manager, Helm generates a certificate and keeps it across upgrades. Tools that only render cannot.
  certManager:
    enabled: false
    # Defaults to a self-signed Issuer.
    issuerRef: {}

validators:
  # A Secret of yours whose keys a Validator may name as its tokenFile.
  existingSecret: ""

# Further clusters, as in docs/clusters.md.
kubeconfigs:
  # A Secret of yours, which is mounted at /etc/kedabot/kubeconfigs for config.clusters to name.
  existingSecret: ""
remote:
  # Installs only the rights, the roles and the bindings, for a bot that runs in another cluster.
  enabled: false
  # The user that the bot's kubeconfig authenticates as. Without one, the chart makes a ServiceAccount.
  user: ""

serviceAccount:
  annotations: {}

replicas: 2
podDisruptionBudget:
  enabled: true
# These hold for 10,000 ScaledObjects: see docs/performance.md.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 320Mi}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# The image has a user of its own that is not root, so a platform like OpenShift is free to assign another.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
# For HTTPS_PROXY, or a credential plugin.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Exposes /slack/ only. It needs slack.transport: http.
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  # Peers that may reach the metrics, and Slack's port. With none, any may.
  metricsFrom: []
  slackFrom: []
  # DNS, Slack and API servers. Add your validators, and any proxy.
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 443, protocol: TCP}, {port: 6443, protocol: TCP}]

# These need the Prometheus operator. Do not route the rules' alerts through Slack alone.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
