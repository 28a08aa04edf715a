---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: pauses.kedabot.dev
spec:
  group: kedabot.dev
  names:
    categories:
    - kedabot
    kind: Pause
    listKind: PauseList
    plural: pauses
    singular: pause
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.object.cluster
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .spec.object.kind
      name: Kind
      priority: 1
      type: string
    - jsonPath: .spec.object.namespace
      name: In
      type: string
    - jsonPath: .spec.object.name
      name: Object
      type: string
    - jsonPath: .spec.hold.mode
      name: Mode
      type: string
    - jsonPath: .spec.hold.replicas
      name: At
      type: integer
    - jsonPath: .spec.owner.name
      name: Owner
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Pause is one hold on one object, and its terms. It is deleted
          when that hold ends.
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
            description: PauseSpec says what is paused, by whom, why and until when.
            properties:
              autoResume:
                description: AutoResume says what happens to a pause at its deadline.
                  Without it, the owner is reminded.
                enum:
                - safe
                - idle
                - always
                - back
                type: string
              before:
                additionalProperties:
                  type: string
                description: Before holds the pause annotations that were there before.
                type: object
              earlier:
                description: Earlier is only in the records of earlier releases. It
                  lists the pauses that this one replaced, the newest first.
                items:
                  description: EarlierPause is such a hidden hold.
                  properties:
                    hold:
                      description: Hold is a pause of some kind, or a limit.
                      properties:
                        limit:
                          description: Limit is set in mode "limit", and beside any
                            mode where a Hold stands for a whole set.
                          properties:
                            max:
                              format: int32
                              minimum: 0
                              type: integer
                            min:
                              format: int32
                              minimum: 0
                              type: integer
                          type: object
                        mode:
                          description: Mode is what a hold keeps still.
                          enum:
                          - current
                          - replicas
                          - scale-in
                          - scale-out
                          - both-directions
                          - limit
                          - wake
                          type: string
                        replicas:
                          description: Replicas is set in mode "replicas" only.
                          format: int32
                          minimum: 0
                          type: integer
                        warmUp:
                          description: WarmUp is true for the count of a resume, which
                            is held only until its Pods are ready.
                          type: boolean
                      required:
                      - mode
                      type: object
                    terms:
                      description: Terms are missing for a pause that was made outside
                        kedabot.
                      properties:
                        autoResume:
                          description: AutoResume says what happens to a pause at
                            its deadline. Without it, the owner is reminded.
                          enum:
                          - safe
                          - idle
                          - always
                          - back
                          type: string
                        for:
                          description: For is the length that a request asks for.
                            Once the pause has started, it has Until instead.
                          type: string
                        notify:
                          description: Notify lists the users and user groups who
                            are reminded too.
                          items:
                            type: string
                          type: array
                        owner:
                          description: Owner is who gets reminded, and where. A request
                            leaves it out, since that is its author.
                          properties:
                            channel:
                              description: Channel is a channel ID.
                              type: string
                            name:
                              description: Name is the person's name at the time,
                                for people reading the record.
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
                        until:
                          description: Until is the deadline. With neither it nor
                            For, nobody is ever reminded.
                          format: date-time
                          type: string
                        window:
                          description: Window names the Schedule that the pause belongs
                            to, until someone extends it or takes it over.
                          type: string
                      type: object
                    waits:
                      description: Waits is true if its owner counts on its return.
                      type: boolean
                    write:
                      additionalProperties:
                        type: string
                      description: Write holds KEDA's annotations as they were.
                      type: object
                  required:
                  - hold
                  - write
                  type: object
                type: array
              for:
                description: For is the length that a request asks for. Once the pause
                  has started, it has Until instead.
                type: string
              hold:
                description: Hold is a pause of some kind, or a limit.
                properties:
                  limit:
                    description: Limit is set in mode "limit", and beside any mode
                      where a Hold stands for a whole set.
                    properties:
                      max:
                        format: int32
                        minimum: 0
                        type: integer
                      min:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  mode:
                    description: Mode is what a hold keeps still.
                    enum:
                    - current
                    - replicas
                    - scale-in
                    - scale-out
                    - both-directions
                    - limit
                    - wake
                    type: string
                  replicas:
                    description: Replicas is set in mode "replicas" only.
                    format: int32
                    minimum: 0
                    type: integer
                  warmUp:
                    description: WarmUp is true for the count of a resume, which is
                      held only until its Pods are ready.
                    type: boolean
                required:
                - mode
                type: object
              notReady:
                description: NotReady is KEDA's complaint from before the pause. KEDA
                  calls every paused object ready.
                type: string
              notify:
                description: Notify lists the users and user groups who are reminded
                  too.
                items:
                  type: string
                type: array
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
              operation:
                description: Operation names the request that made this pause. The
                  pauses of one batch share it.
                type: string
              owner:
                description: Owner is who gets reminded, and where. A request leaves
                  it out, since that is its author.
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
              previous:
                description: Previous is the count from before the pause, if known.
                format: int32
                type: integer
              reason:
                type: string
              since:
                format: date-time
                type: string
              until:
                description: Until is the deadline. With neither it nor For, nobody
                  is ever reminded.
                format: date-time
                type: string
              window:
                description: Window names the Schedule that the pause belongs to,
                  until someone extends it or takes it over.
                type: string
              written:
                additionalProperties:
                  type: string
                description: Written holds the annotations that this pause wrote.
                type: object
            required:
            - hold
            - object
            - operation
            - since
            - written
            type: object
          status:
            description: PauseStatus is what has been done about the deadline. A new
              deadline starts it afresh.
            properties:
              escalatedTo:
                description: EscalatedTo lists the channels that were told of reminders
                  going unanswered.
                items:
                  type: string
                type: array
              extendedAt:
                description: ExtendedAt is when the deadline was last moved.
                format: date-time
                type: string
              inherited:
                description: Inherited counts those of the reminders that went to
                  an earlier owner.
                format: int32
                type: integer
              obstacle:
                description: Obstacle is why the automatic resume has not happened.
                properties:
                  advice:
                    description: Advice introduces Commands.
                    type: string
                  commands:
                    items:
                      type: string
                    type: array
                  needless:
                    description: Needless is true if another request has just done
                      the same.
                    type: boolean
                  quote:
                    description: Quote is what the cluster said.
                    type: string
                  removable:
                    description: Removable names the HPA that is in the way, if the
                      bot may remove it.
                    type: string
                  retryAt:
                    description: RetryAt is missing if it is now for a person to decide.
                    format: date-time
                    type: string
                  summary:
                    description: Summary is the cause in plain words.
                    type: string
                  unclear:
                    description: Unclear is true if the change may have been made
                      after all, and then overwritten.
                    type: boolean
                required:
                - summary
                type: object
              remindedAt:
                format: date-time
                type: string
              reminders:
                format: int32
                type: integer
              resuming:
                description: Resuming is true while an automatic resume is under way,
                  when it is too late to extend.
                type: boolean
              warned:
                description: Warned is true once the owner has been told that an automatic
                  resume is near.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
