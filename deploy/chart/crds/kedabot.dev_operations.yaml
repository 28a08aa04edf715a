---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: operations.kedabot.dev
spec:
  group: kedabot.dev
  names:
    categories:
    - kedabot
    kind: Operation
    listKind: OperationList
    plural: operations
    singular: operation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.targets[0].object.namespace
      name: In
      type: string
    - jsonPath: .spec.targets[0].object.name
      name: Object
      type: string
    - jsonPath: .spec.by.name
      name: By
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.results[0].state
      name: Result
      type: string
    - jsonPath: .spec.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Operation is one request to change something, and what came of
          it. It is stored before anything is changed.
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
            description: OperationSpec is what was asked for. Only the package intent
              reads and writes the fields from Intent to Bulk.
            properties:
              action:
                description: Action is what an Operation does to its targets.
                type: string
              adopts:
                description: Adopts is true if the pause was there already, and only
                  gains an owner.
                type: boolean
              alsoUndoes:
                description: AlsoUndoes adds the pauses that the buttons of its message
                  have put in their place.
                items:
                  type: string
                type: array
              askedAt:
                format: date-time
                type: string
              autoResume:
                description: AutoResume says what happens to a pause at its deadline.
                  Without it, the owner is reminded.
                enum:
                - safe
                - idle
                - always
                - back
                type: string
              automatic:
                description: Automatic is true if the bot made the change unattended,
                  as By had asked earlier.
                type: boolean
              bulk:
                description: Bulk is true for a request about many objects, where
                  one that cannot be changed is skipped.
                type: boolean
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
              choices:
                description: Choices are the readings of a request that was ambiguous.
                  Such a request has no targets.
                items:
                  description: Choice is one reading of an ambiguous request.
                  properties:
                    command:
                      description: Command is the request, reworded to mean only this.
                      type: string
                    label:
                      type: string
                  required:
                  - command
                  - label
                  type: object
                type: array
              edit:
                description: Edit is a change that writes no pause annotation.
                properties:
                  amendments:
                    items:
                      description: Amendment gives a pause new terms.
                      properties:
                        object:
                          description: ObjectRef identifies one autoscaler. A re-created
                            object is another object.
                          properties:
                            cluster:
                              description: 'Cluster is the cluster''s fixed ID: "local"
                                for the one that holds this record.'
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
                        pause:
                          description: Pause is the pause as it was found. If its
                            terms have changed since, nothing is written.
                          properties:
                            autoResume:
                              description: AutoResume says what happens to a pause
                                at its deadline. Without it, the owner is reminded.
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
                            hold:
                              description: Hold is a pause of some kind, or a limit.
                              properties:
                                limit:
                                  description: Limit is set in mode "limit", and beside
                                    any mode where a Hold stands for a whole set.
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
                                  description: Replicas is set in mode "replicas"
                                    only.
                                  format: int32
                                  minimum: 0
                                  type: integer
                                warmUp:
                                  description: WarmUp is true for the count of a resume,
                                    which is held only until its Pods are ready.
                                  type: boolean
                              required:
                              - mode
                              type: object
                            manager:
                              description: Manager is the field manager that did so,
                                if known.
                              type: string
                            notify:
                              description: Notify lists the users and user groups
                                who are reminded too.
                              items:
                                type: string
                              type: array
                            operation:
                              description: Operation and Terms are known only for
                                a pause made through kedabot.
                              type: string
                            outside:
                              description: Outside is true if the annotations were
                                written or changed without kedabot.
                              type: boolean
                            owner:
                              description: Owner is who gets reminded, and where.
                                A request leaves it out, since that is its author.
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
                            previous:
                              description: Previous is the count from before it, if
                                known.
                              format: int32
                              type: integer
                            reason:
                              type: string
                            since:
                              description: Since is when it began, if known.
                              format: date-time
                              type: string
                            until:
                              description: Until is the deadline. With neither it
                                nor For, nobody is ever reminded.
                              format: date-time
                              type: string
                            window:
                              description: Window names the Schedule that the pause
                                belongs to, until someone extends it or takes it over.
                              type: string
                            written:
                              additionalProperties:
                                type: string
                              description: Written holds its own annotations.
                              type: object
                          required:
                          - hold
                          type: object
                        terms:
                          description: Terms say whose a pause is and how it is to
                            end. Requests, pauses and descriptions of pauses all hold
                            this one type.
                          properties:
                            autoResume:
                              description: AutoResume says what happens to a pause
                                at its deadline. Without it, the owner is reminded.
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
                              description: Notify lists the users and user groups
                                who are reminded too.
                              items:
                                type: string
                              type: array
                            owner:
                              description: Owner is who gets reminded, and where.
                                A request leaves it out, since that is its author.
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
                              description: Until is the deadline. With neither it
                                nor For, nobody is ever reminded.
                              format: date-time
                              type: string
                            window:
                              description: Window names the Schedule that the pause
                                belongs to, until someone extends it or takes it over.
                              type: string
                          type: object
                      required:
                      - object
                      - pause
                      - terms
                      type: object
                    type: array
                  endedSilences:
                    items:
                      description: SilenceSpec says what is muted, by whom, why and
                        until when.
                      properties:
                        by:
                          description: Person is someone in the chat, and the channel
                            whose rights they used. For anyone else, it has at most
                            a name.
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
                        rule:
                          description: Rule is empty for every rule.
                          type: string
                        scope:
                          description: Scope is some objects. A field that is empty
                            matches any.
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
                    type: array
                  hpa:
                    description: HPA is the one to remove.
                    properties:
                      cluster:
                        description: 'Cluster is the cluster''s fixed ID: "local"
                          for the one that holds this record.'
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
                  objects:
                    description: Objects are those whose pauses are extended or taken
                      over, and Amendments say how.
                    items:
                      description: ObjectRef identifies one autoscaler. A re-created
                        object is another object.
                      properties:
                        cluster:
                          description: 'Cluster is the cluster''s fixed ID: "local"
                            for the one that holds this record.'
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
                    type: array
                  quiet:
                    description: Quiet is true if another message shows the change,
                      so that it needs no announcement.
                    type: boolean
                  remark:
                    description: Remark is a further sentence for the announcement.
                    type: string
                  schedule:
                    description: Schedule is the window to add, skip or remove.
                    properties:
                      covers:
                        description: Covers are the objects that a new window for
                          many would hold just now.
                        items:
                          description: ObjectRef identifies one autoscaler. A re-created
                            object is another object.
                          properties:
                            cluster:
                              description: 'Cluster is the cluster''s fixed ID: "local"
                                for the one that holds this record.'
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
                        type: array
                      name:
                        type: string
                      skip:
                        description: Skip is the start to leave out, or to have after
                          all.
                        format: date-time
                        type: string
                      spec:
                        description: Spec is the window as it was found, or as it
                          is to be added.
                        properties:
                          agreed:
                            description: Agreed is the loss of volumes that its author
                              has accepted for each start.
                            items:
                              description: Question is a surprise that a change would
                                bring.
                              properties:
                                size:
                                  description: Size counts what would be lost. A yes
                                    does not cover more than that.
                                  type: integer
                                text:
                                  type: string
                                topic:
                                  description: Topic is what a Question is about.
                                  type: string
                              required:
                              - text
                              - topic
                              type: object
                            type: array
                          by:
                            description: Person is someone in the chat, and the channel
                              whose rights they used. For anyone else, it has at most
                              a name.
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
                          cron:
                            description: Cron gives the starts, by the clocks of TimeZone.
                              Without it, From is the only one.
                            type: string
                          for:
                            type: string
                          from:
                            description: From is the earliest start.
                            format: date-time
                            type: string
                          guarded:
                            description: |-
                              Guarded is what someone needs rights on to add, skip or remove a window for many: each object that it names,
                              and each kind in each namespace that its globs covered when it was added.
                            items:
                              description: ObjectRef identifies one autoscaler. A
                                re-created object is another object.
                              properties:
                                cluster:
                                  description: 'Cluster is the cluster''s fixed ID:
                                    "local" for the one that holds this record.'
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
                            type: array
                          hold:
                            description: Hold is a pause of some kind, or a limit.
                            properties:
                              limit:
                                description: Limit is set in mode "limit", and beside
                                  any mode where a Hold stands for a whole set.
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
                                description: WarmUp is true for the count of a resume,
                                  which is held only until its Pods are ready.
                                type: boolean
                            required:
                            - mode
                            type: object
                          members:
                            description: Members are set in a window for many. Which
                              objects they are is worked out at each start.
                            properties:
                              patterns:
                                description: A pattern's Name may be a glob, and its
                                  Kind is as people type it. Both may be those of
                                  the workload.
                                items:
                                  description: Scope is some objects. A field that
                                    is empty matches any.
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
                                type: array
                              selector:
                                type: string
                            required:
                            - patterns
                            type: object
                          object:
                            description: |-
                              Object has no UID: the window holds for whatever has that name when it starts. Beside Members it has no name,
                              and no namespace unless they share one.
                            properties:
                              cluster:
                                description: 'Cluster is the cluster''s fixed ID:
                                  "local" for the one that holds this record.'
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
                          raises:
                            description: Raises lets a window for many raise a maximum.
                            type: boolean
                          reason:
                            type: string
                          skip:
                            description: Skip lists starts to leave out.
                            items:
                              format: date-time
                              type: string
                            type: array
                          timeZone:
                            type: string
                        required:
                        - by
                        - for
                        - from
                        - hold
                        - object
                        - timeZone
                        type: object
                    required:
                    - name
                    - spec
                    type: object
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
                  silences:
                    description: Silences are those to store, and EndedSilences those
                      that are deleted or replaced.
                    items:
                      description: SilenceSpec says what is muted, by whom, why and
                        until when.
                      properties:
                        by:
                          description: Person is someone in the chat, and the channel
                            whose rights they used. For anyone else, it has at most
                            a name.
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
                        rule:
                          description: Rule is empty for every rule.
                          type: string
                        scope:
                          description: Scope is some objects. A field that is empty
                            matches any.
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
                    type: array
                  summary:
                    description: 'Summary says what is done, to follow its author''s
                      name: "silenced at-max".'
                    type: string
                  thread:
                    description: Thread is the TS of the message under which to announce
                      it, in the author's channel.
                    type: string
                  tolerance:
                    description: Tolerance is the one to set.
                    properties:
                      from:
                        description: Tolerance leaves out a direction that has the
                          cluster's default.
                        properties:
                          down:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          up:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                        type: object
                      object:
                        description: ObjectRef identifies one autoscaler. A re-created
                          object is another object.
                        properties:
                          cluster:
                            description: 'Cluster is the cluster''s fixed ID: "local"
                              for the one that holds this record.'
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
                      to:
                        description: Tolerance leaves out a direction that has the
                          cluster's default.
                        properties:
                          down:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          up:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                        type: object
                    required:
                    - from
                    - object
                    - to
                    type: object
                required:
                - scope
                - summary
                type: object
              for:
                description: For is the length that a request asks for. Once the pause
                  has started, it has Until instead.
                type: string
              intent:
                description: Intent is the kind of request. Without it, Action and
                  the fields below tell that.
                type: string
              note:
                description: Note is what happened, for ActionNote.
                properties:
                  by:
                    description: By is who did it, as an annotation or a field manager
                      has it.
                    type: string
                  detail:
                    description: Detail may hold other people's words.
                    type: string
                  event:
                    description: Event is what a Note is about. The names are stored,
                      and exported.
                    type: string
                  object:
                    description: ObjectRef identifies one autoscaler. A re-created
                      object is another object.
                    properties:
                      cluster:
                        description: 'Cluster is the cluster''s fixed ID: "local"
                          for the one that holds this record.'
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
                  summary:
                    description: Summary follows the object's name and a colon. It
                      is our own words, and may set other words off in backticks.
                    type: string
                required:
                - event
                - object
                - summary
                type: object
              notify:
                description: Notify lists the users and user groups who are reminded
                  too.
                items:
                  type: string
                type: array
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
              packed:
                description: Packed holds the targets, the skipped, the edit and the
                  results of a very large batch, as gzipped JSON.
                format: byte
                type: string
              reason:
                type: string
              renews:
                description: Renews names the Operation whose broken pauses this one
                  holds again.
                type: string
              skipped:
                items:
                  description: Skip is an object that a bulk request covers and leaves
                    alone.
                  properties:
                    detail:
                      description: Detail is a few words more.
                      type: string
                    object:
                      description: ObjectRef identifies one autoscaler. A re-created
                        object is another object.
                      properties:
                        cluster:
                          description: 'Cluster is the cluster''s fixed ID: "local"
                            for the one that holds this record.'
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
                    why:
                      description: SkipReason sorts the skipped objects.
                      type: string
                  required:
                  - object
                  - why
                  type: object
                type: array
              targets:
                description: Targets are the exact objects to change.
                items:
                  description: Target is one object to change, and what was true of
                    it when the change was planned.
                  properties:
                    alsoEnds:
                      items:
                        description: FoundPause describes one hold of an object's
                          set, whoever made it.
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
                          hold:
                            description: Hold is a pause of some kind, or a limit.
                            properties:
                              limit:
                                description: Limit is set in mode "limit", and beside
                                  any mode where a Hold stands for a whole set.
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
                                description: WarmUp is true for the count of a resume,
                                  which is held only until its Pods are ready.
                                type: boolean
                            required:
                            - mode
                            type: object
                          manager:
                            description: Manager is the field manager that did so,
                              if known.
                            type: string
                          notify:
                            description: Notify lists the users and user groups who
                              are reminded too.
                            items:
                              type: string
                            type: array
                          operation:
                            description: Operation and Terms are known only for a
                              pause made through kedabot.
                            type: string
                          outside:
                            description: Outside is true if the annotations were written
                              or changed without kedabot.
                            type: boolean
                          owner:
                            description: Owner is who gets reminded, and where. A
                              request leaves it out, since that is its author.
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
                          previous:
                            description: Previous is the count from before it, if
                              known.
                            format: int32
                            type: integer
                          reason:
                            type: string
                          since:
                            description: Since is when it began, if known.
                            format: date-time
                            type: string
                          until:
                            description: Until is the deadline. With neither it nor
                              For, nobody is ever reminded.
                            format: date-time
                            type: string
                          window:
                            description: Window names the Schedule that the pause
                              belongs to, until someone extends it or takes it over.
                            type: string
                          written:
                            additionalProperties:
                              type: string
                            description: Written holds its own annotations.
                            type: object
                        required:
                        - hold
                        type: object
                      type: array
                    before:
                      additionalProperties:
                        type: string
                      description: Before holds the pause annotations that were found.
                        If they have changed since, nothing is written.
                      type: object
                    bounds:
                      description: Bounds are both of the object's bounds afterwards,
                        if the change starts or ends a limit.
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
                    callsFor:
                      description: CallsFor is the count that the load called for
                        before a resume. Only the records of earlier releases have
                        it.
                      format: int32
                      type: integer
                    caveats:
                      description: Caveats are worth knowing, but need no answer.
                      items:
                        type: string
                      type: array
                    count:
                      description: Count is the one that a freeze or a one-way pause
                        goes back to before it holds.
                      format: int32
                      type: integer
                    earlier:
                      items:
                        description: EarlierPause is such a hidden hold.
                        properties:
                          hold:
                            description: Hold is a pause of some kind, or a limit.
                            properties:
                              limit:
                                description: Limit is set in mode "limit", and beside
                                  any mode where a Hold stands for a whole set.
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
                                description: WarmUp is true for the count of a resume,
                                  which is held only until its Pods are ready.
                                type: boolean
                            required:
                            - mode
                            type: object
                          terms:
                            description: Terms are missing for a pause that was made
                              outside kedabot.
                            properties:
                              autoResume:
                                description: AutoResume says what happens to a pause
                                  at its deadline. Without it, the owner is reminded.
                                enum:
                                - safe
                                - idle
                                - always
                                - back
                                type: string
                              for:
                                description: For is the length that a request asks
                                  for. Once the pause has started, it has Until instead.
                                type: string
                              notify:
                                description: Notify lists the users and user groups
                                  who are reminded too.
                                items:
                                  type: string
                                type: array
                              owner:
                                description: Owner is who gets reminded, and where.
                                  A request leaves it out, since that is its author.
                                properties:
                                  channel:
                                    description: Channel is a channel ID.
                                    type: string
                                  name:
                                    description: Name is the person's name at the
                                      time, for people reading the record.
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
                                description: Until is the deadline. With neither it
                                  nor For, nobody is ever reminded.
                                format: date-time
                                type: string
                              window:
                                description: Window names the Schedule that the pause
                                  belongs to, until someone extends it or takes it
                                  over.
                                type: string
                            type: object
                          waits:
                            description: Waits is true if its owner counts on its
                              return.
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
                    ends:
                      description: Ends is the first hold that this change ends, and
                        AlsoEnds the others.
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
                        hold:
                          description: Hold is a pause of some kind, or a limit.
                          properties:
                            limit:
                              description: Limit is set in mode "limit", and beside
                                any mode where a Hold stands for a whole set.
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
                              description: WarmUp is true for the count of a resume,
                                which is held only until its Pods are ready.
                              type: boolean
                          required:
                          - mode
                          type: object
                        manager:
                          description: Manager is the field manager that did so, if
                            known.
                          type: string
                        notify:
                          description: Notify lists the users and user groups who
                            are reminded too.
                          items:
                            type: string
                          type: array
                        operation:
                          description: Operation and Terms are known only for a pause
                            made through kedabot.
                          type: string
                        outside:
                          description: Outside is true if the annotations were written
                            or changed without kedabot.
                          type: boolean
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
                        previous:
                          description: Previous is the count from before it, if known.
                          format: int32
                          type: integer
                        reason:
                          type: string
                        since:
                          description: Since is when it began, if known.
                          format: date-time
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
                        written:
                          additionalProperties:
                            type: string
                          description: Written holds its own annotations.
                          type: object
                      required:
                      - hold
                      type: object
                    handsBack:
                      description: HandsBack and Earlier are only in the records of
                        earlier releases.
                      type: boolean
                    hold:
                      description: Hold is the one to start. A change that only ends
                        holds has none.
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
                    notReady:
                      description: NotReady is KEDA's complaint about the object,
                        if it had one.
                      type: string
                    object:
                      description: ObjectRef identifies one autoscaler. A re-created
                        object is another object.
                      properties:
                        cluster:
                          description: 'Cluster is the cluster''s fixed ID: "local"
                            for the one that holds this record.'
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
                    peak:
                      description: Peak is the most replicas that a workload had in
                        the hour before.
                      properties:
                        replicas:
                          format: int32
                          type: integer
                        watched:
                          description: Watched is set if the bot had been watching
                            for less than that hour.
                          type: string
                      required:
                      - replicas
                      type: object
                    place:
                      type: integer
                    previous:
                      description: Previous is the count from before the pauses that
                        this one follows, where that is known.
                      format: int32
                      type: integer
                    questions:
                      description: Questions must be agreed to before the change starts.
                      items:
                        description: Question is a surprise that a change would bring.
                        properties:
                          size:
                            description: Size counts what would be lost. A yes does
                              not cover more than that.
                            type: integer
                          text:
                            type: string
                          topic:
                            description: Topic is what a Question is about.
                            type: string
                        required:
                        - text
                        - topic
                        type: object
                      type: array
                    replicas:
                      description: Replicas is the count that was found.
                      format: int32
                      type: integer
                    since:
                      description: Since is when a pause from outside the bot began.
                        Such pauses join their Operation one by one.
                      format: date-time
                      type: string
                    starts:
                      additionalProperties:
                        type: string
                      description: Starts holds the annotations of Hold alone. If
                        it is the only hold, they are Write.
                      type: object
                    stays:
                      description: Stays lists the holds that it leaves in the set,
                        in their order. Place counts those that are ahead of Hold.
                      items:
                        description: FoundPause describes one hold of an object's
                          set, whoever made it.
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
                          hold:
                            description: Hold is a pause of some kind, or a limit.
                            properties:
                              limit:
                                description: Limit is set in mode "limit", and beside
                                  any mode where a Hold stands for a whole set.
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
                                description: WarmUp is true for the count of a resume,
                                  which is held only until its Pods are ready.
                                type: boolean
                            required:
                            - mode
                            type: object
                          manager:
                            description: Manager is the field manager that did so,
                              if known.
                            type: string
                          notify:
                            description: Notify lists the users and user groups who
                              are reminded too.
                            items:
                              type: string
                            type: array
                          operation:
                            description: Operation and Terms are known only for a
                              pause made through kedabot.
                            type: string
                          outside:
                            description: Outside is true if the annotations were written
                              or changed without kedabot.
                            type: boolean
                          owner:
                            description: Owner is who gets reminded, and where. A
                              request leaves it out, since that is its author.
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
                          previous:
                            description: Previous is the count from before it, if
                              known.
                            format: int32
                            type: integer
                          reason:
                            type: string
                          since:
                            description: Since is when it began, if known.
                            format: date-time
                            type: string
                          until:
                            description: Until is the deadline. With neither it nor
                              For, nobody is ever reminded.
                            format: date-time
                            type: string
                          window:
                            description: Window names the Schedule that the pause
                              belongs to, until someone extends it or takes it over.
                            type: string
                          written:
                            additionalProperties:
                              type: string
                            description: Written holds its own annotations.
                            type: object
                        required:
                        - hold
                        type: object
                      type: array
                    terms:
                      description: Terms are those of a pause that is carried on.
                        A new one takes them from the request.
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
                    then:
                      description: 'Then is what the set comes to afterwards, if any
                        hold stays: the pause that decides, with the bounds of the
                        limits.'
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
                    write:
                      additionalProperties:
                        type: string
                      description: Write holds KEDA's annotations as they should be
                        afterwards.
                      type: object
                  required:
                  - object
                  type: object
                type: array
              thread:
                description: Thread is the TS of the thread in By's channel that it
                  was asked in, if any.
                type: string
              undoes:
                description: Undoes limits a change to the pauses that this other
                  Operation made.
                type: string
              unreached:
                description: Unreached lists the clusters that were down when the
                  targets were looked for.
                items:
                  type: string
                type: array
              until:
                description: Until is the deadline. With neither it nor For, nobody
                  is ever reminded.
                format: date-time
                type: string
              window:
                description: Window names the Schedule that the pause belongs to,
                  until someone extends it or takes it over.
                type: string
            required:
            - action
            - askedAt
            - by
            type: object
          status:
            description: OperationStatus is what came of a request.
            properties:
              claimedUntil:
                description: ClaimedUntil keeps other workers off while the instance
                  that took the request serves it.
                format: date-time
                type: string
              editFailure:
                description: EditFailure says why an Edit did not go through.
                type: string
              edits:
                description: Edits has one entry for each part of an Edit.
                items:
                  description: EditState is how far one part of an Edit has come.
                  type: string
                type: array
              messages:
                description: Messages are those that have been posted.
                items:
                  description: Message is something that was posted about an Operation.
                  properties:
                    channel:
                      description: Channel and TS locate it. A private reply has neither.
                      type: string
                    purpose:
                      description: Purpose is what a Message is for.
                      type: string
                    shows:
                      description: Shows is a digest of the facts that it shows, to
                        tell when it needs an edit.
                      type: string
                    to:
                      description: To is the user that it is addressed to.
                      type: string
                    ts:
                      type: string
                  required:
                  - purpose
                  type: object
                type: array
              phase:
                description: Phase is how far an Operation has come.
                type: string
              results:
                description: Results has one entry for each target, in the same order.
                items:
                  description: Result is what came of one target.
                  properties:
                    changedAt:
                      description: ChangedAt is when what was observed last changed.
                      format: date-time
                      type: string
                    drain:
                      description: Drain follows what still runs, at zero replicas
                        and for a ScaledJob.
                      properties:
                        awaited:
                          description: Awaited is true once anything was seen running,
                            so that the owner is waiting for a notice.
                          type: boolean
                        done:
                          description: Done is true when nothing has run for long
                            enough to say so.
                          type: boolean
                        emptySince:
                          description: EmptySince is when nothing was first seen running.
                          format: date-time
                          type: string
                        jobs:
                          format: int32
                          type: integer
                        names:
                          description: Names are the first few of them.
                          items:
                            type: string
                          type: array
                        pods:
                          format: int32
                          type: integer
                        unknown:
                          description: Unknown says why they could not be counted.
                          type: string
                      type: object
                    drift:
                      description: Drift is set while a pause that is in force has
                        been disturbed.
                      properties:
                        hold:
                          description: Hold is what the annotations now ask for.
                          properties:
                            limit:
                              description: Limit is set in mode "limit", and beside
                                any mode where a Hold stands for a whole set.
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
                              description: WarmUp is true for the count of a resume,
                                which is held only until its Pods are ready.
                              type: boolean
                          required:
                          - mode
                          type: object
                        manager:
                          description: Manager is the field manager that did it, if
                            known.
                          type: string
                        replicas:
                          description: Replicas is the count that the workload has
                            left the held one for.
                          format: int32
                          type: integer
                        told:
                          description: Told is true once the owner has been notified.
                          type: boolean
                      type: object
                    ending:
                      description: Ending is set once a later change has overtaken
                        this one.
                      properties:
                        at:
                          format: date-time
                          type: string
                        automatic:
                          description: Automatic is true if the bot did it unattended.
                          type: boolean
                        bounds:
                          description: Bounds are those that the object was left with,
                            if a limit has ended outside kedabot.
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
                        by:
                          description: Person is someone in the chat, and the channel
                            whose rights they used. For anyone else, it has at most
                            a name.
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
                        cause:
                          description: Cause is how a change was overtaken.
                          type: string
                        manager:
                          description: Manager is the field manager that did it outside
                            kedabot, if known.
                          type: string
                        operation:
                          description: Operation and By are set if it happened through
                            kedabot.
                          type: string
                        resumer:
                          description: Resumer is who did it with kedabot in a terminal,
                            as their Event has it.
                          type: string
                        stillHeld:
                          description: StillHeld is true if another hold has taken
                            over from it.
                          type: boolean
                        told:
                          description: Told is true once the owner has been notified
                            of an end outside kedabot.
                          type: boolean
                      required:
                      - at
                      - cause
                      type: object
                    failure:
                      description: Failure says why a target was not changed.
                      properties:
                        advice:
                          description: Advice introduces Commands.
                          type: string
                        commands:
                          items:
                            type: string
                          type: array
                        needless:
                          description: Needless is true if another request has just
                            done the same.
                          type: boolean
                        quote:
                          description: Quote is what the cluster said.
                          type: string
                        removable:
                          description: Removable names the HPA that is in the way,
                            if the bot may remove it.
                          type: string
                        summary:
                          description: Summary is the cause in plain words.
                          type: string
                        unclear:
                          description: Unclear is true if the change may have been
                            made after all, and then overwritten.
                          type: boolean
                      required:
                      - summary
                      type: object
                    notes:
                      description: Notes are oddities that do not stand in the way.
                      items:
                        type: string
                      type: array
                    overload:
                      description: Overload is set once the load has called for twice
                        the count that is held.
                      properties:
                        callsFor:
                          format: int32
                          type: integer
                        replicas:
                          description: Replicas is the count that it was kept at then.
                          format: int32
                          type: integer
                        told:
                          description: Told is true once the owner has been notified.
                          type: boolean
                      required:
                      - callsFor
                      type: object
                    overridden:
                      description: Overridden is true while newer holds decide all
                        that this one names.
                      type: boolean
                    pods:
                      description: Pods follows the Pods that are to become ready,
                        after a resume or under a hold above the earlier count.
                      properties:
                        awaited:
                          description: Awaited is true once some were seen not to
                            be ready, so that the author is waiting for a notice.
                          type: boolean
                        ready:
                          format: int32
                          type: integer
                        stuck:
                          description: Stuck says why the others are not ready, if
                            the cluster names a cause.
                          type: string
                        unknown:
                          description: Unknown says why they could not be counted.
                          type: string
                        wanted:
                          format: int32
                          type: integer
                      required:
                      - ready
                      - wanted
                      type: object
                    problems:
                      description: Problems say why a stalled change is not confirmed.
                      items:
                        type: string
                      type: array
                    replicas:
                      description: Replicas is the count last observed.
                      format: int32
                      type: integer
                    state:
                      description: State is how far one target has come.
                      type: string
                    terms:
                      description: Terms are set once the pause has been extended
                        or taken over.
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
                    writtenAt:
                      description: WrittenAt is when the annotations were known to
                        be stored.
                      format: date-time
                      type: string
                  required:
                  - state
                  type: object
                type: array
              startedAt:
                format: date-time
                type: string
              startedMicros:
                description: StartedMicros is the fraction of a second that StartedAt
                  leaves out. It orders requests.
                format: int64
                type: integer
            required:
            - phase
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
