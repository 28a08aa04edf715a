---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: schedules.kedabot.dev
spec:
  group: kedabot.dev
  names:
    categories:
    - kedabot
    kind: Schedule
    listKind: ScheduleList
    plural: schedules
    singular: schedule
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
    - jsonPath: .spec.hold.replicas
      name: At
      type: integer
    - jsonPath: .spec.cron
      name: Cron
      type: string
    - jsonPath: .spec.timeZone
      name: Zone
      type: string
    - jsonPath: .spec.for
      name: For
      type: string
    - jsonPath: .spec.by.name
      name: Owner
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Schedule is a window in which an object is paused, once or again
          and again.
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
            description: ScheduleSpec says what to pause, when, and in whose name.
            properties:
              agreed:
                description: Agreed is the loss of volumes that its author has accepted
                  for each start.
                items:
                  description: Question is a surprise that a change would bring.
                  properties:
                    size:
                      description: Size counts what would be lost. A yes does not
                        cover more than that.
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
              cron:
                description: Cron gives the starts, by the clocks of TimeZone. Without
                  it, From is the only one.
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
                type: array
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
              members:
                description: Members are set in a window for many. Which objects they
                  are is worked out at each start.
                properties:
                  patterns:
                    description: A pattern's Name may be a glob, and its Kind is as
                      people type it. Both may be those of the workload.
                    items:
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
          status:
            description: ScheduleStatus is what became of the latest start.
            properties:
              lastStart:
                format: date-time
                type: string
              missed:
                description: Missed says why it did not pause, if it did not.
                type: string
              retrying:
                description: Retrying is true while that start is still being tried.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
