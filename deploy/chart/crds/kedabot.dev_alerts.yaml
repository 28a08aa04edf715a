---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: alerts.kedabot.dev
spec:
  group: kedabot.dev
  names:
    categories:
    - kedabot
    kind: Alert
    listKind: AlertList
    plural: alerts
    singular: alert
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.object.cluster
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .spec.object.namespace
      name: In
      type: string
    - jsonPath: .spec.object.name
      name: Object
      type: string
    - jsonPath: .spec.rule
      name: Rule
      type: string
    - jsonPath: .spec.severity
      name: Severity
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.silence.until
      name: Silenced until
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Alert is one finding that has settled, and where it was posted.
          It is deleted an hour after it closes.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AlertSpec is the finding.
            properties:
              callsFor:
                description: CallsFor is the count that the load calls for, if the
                  finding is that this is above the maximum.
                format: int32
                type: integer
              channels:
                description: Channels are those that it is routed to.
                items:
                  type: string
                type: array
              fix:
                type: string
              group:
                description: Group is shared by findings that have one cause, and
                  one message.
                type: string
              message:
                type: string
              object:
                description: ObjectRef identifies one autoscaler. A re-created object
                  is another object.
                properties:
                  cluster:
                    description: 'Cluster is the cluster''s fixed ID: "local" for
                      the one that holds this record.'
                    type: string
                  kind:
                    enum:
                    - ScaledObject
                    - ScaledJob
                    - HorizontalPodAutoscaler
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - cluster
                - kind
                - name
                - namespace
                - uid
                type: object
              other:
                description: Other is the second party to a conflict.
                properties:
                  cluster:
                    description: 'Cluster is the cluster''s fixed ID: "local" for
                      the one that holds this record.'
                    type: string
                  kind:
                    enum:
                    - ScaledObject
                    - ScaledJob
                    - HorizontalPodAutoscaler
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - cluster
                - kind
                - name
                - namespace
                - uid
                type: object
              removable:
                description: Removable is true if Other is an HPA that the bot may
                  remove.
                type: boolean
              rule:
                type: string
              severity:
                type: string
            required:
            - message
            - object
            - rule
            - severity
            type: object
          status:
            description: AlertStatus is what became of a finding.
            properties:
              posts:
                description: Posts has one entry for each channel. Several Alerts
                  may share one message.
                items:
                  description: Post is a message that shows an Alert.
                  properties:
                    burst:
                      description: Burst is true if the message lists many findings
                        in brief.
                      type: boolean
                    channel:
                      type: string
                    shows:
                      description: Shows is a digest of what the message shows of
                        this Alert, to tell when it needs an edit.
                      type: string
                    ts:
                      type: string
                  required:
                  - channel
                  - shows
                  - ts
                  type: object
                type: array
              reopened:
                description: Reopened counts how often it has come back.
                format: int32
                type: integer
              silence:
                description: Silence is the one that covers it now.
                properties:
                  by:
                    description: Person is someone in the chat, and the channel whose
                      rights they used. For anyone else, it has at most a name.
                    properties:
                      channel:
                        description: Channel is a channel ID.
                        type: string
                      name:
                        description: Name is the person's name at the time, for people
                          reading the record.
                        type: string
                      user:
                        description: User is a user ID.
                        type: string
                    required:
                    - channel
                    - user
                    type: object
                  reason:
                    type: string
                  rule:
                    description: Rule is empty for every rule.
                    type: string
                  scope:
                    description: Scope is some objects. A field that is empty matches
                      any.
                    properties:
                      cluster:
                        type: string
                      kind:
                        type: string
                      name:
                        type: string
                      namespace:
                        type: string
                    required:
                    - cluster
                    type: object
                  until:
                    format: date-time
                    type: string
                required:
                - by
                - scope
                - until
                type: object
              since:
                description: Since is when it entered that state.
                format: date-time
                type: string
              state:
                description: AlertState says whether a finding still stands.
                type: string
            required:
            - since
            - state
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
