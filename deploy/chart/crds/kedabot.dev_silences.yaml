---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: silences.kedabot.dev
spec:
  group: kedabot.dev
  names:
    categories:
    - kedabot
    kind: Silence
    listKind: SilenceList
    plural: silences
    singular: silence
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.scope.namespace
      name: In
      type: string
    - jsonPath: .spec.scope.name
      name: Object
      type: string
    - jsonPath: .spec.rule
      name: Rule
      type: string
    - jsonPath: .spec.by.name
      name: By
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Silence keeps some findings from being posted for a time. It
          is deleted when that is over.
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
            description: SilenceSpec says what is muted, by whom, why and until when.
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
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
