---
# Source: kedabot/templates/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kedabot-confine
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [keda.sh]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [scaledobjects, scaledjobs]
  matchConditions:
    - name: only-the-bot
      expression: "request.userInfo.username.matches(r'^system:serviceaccount:[^:]+:.*kedabot')"
  variables:
    - name: pauseKeys
      expression: >-
        ['autoscaling.keda.sh/paused', 'autoscaling.keda.sh/paused-replicas',
        'autoscaling.keda.sh/paused-scale-in', 'autoscaling.keda.sh/paused-scale-out',
        'kedabot.dev/paused-by', 'kedabot.dev/reason', 'kedabot.dev/until', 'kedabot.dev/operation', 'kedabot.dev/limit',
        'kedabot.dev/auto-resume', 'kedabot.dev/previous', 'kedabot.dev/holds']
    - name: meta
      expression: dyn(object).?metadata.orValue({})
    - name: metaWas
      expression: dyn(oldObject).?metadata.orValue({})
    - name: notes
      expression: dyn(object).?metadata.?annotations.orValue({})
    - name: notesWas
      expression: dyn(oldObject).?metadata.?annotations.orValue({})
    - name: fluxKeys
      expression: >-
        ['kedabot.dev/limit-added', 'kustomize.toolkit.fluxcd.io/reconcile', 'helm.toolkit.fluxcd.io/driftDetection']
        .filter(k, 'kedabot.dev/limit-added' in variables.notesWas && !(k in variables.notes))
    - name: spec
      expression: dyn(object).?spec.orValue({})
    - name: specWas
      expression: dyn(oldObject).?spec.orValue({})
  validations:
    - message: kedabot may change no annotation but those of a pause
      expression: >-
        variables.notes.all(k, k in (variables.pauseKeys + variables.fluxKeys) || k in variables.notesWas && variables.notes[k] == variables.notesWas[k]) &&
        variables.notesWas.all(k, k in (variables.pauseKeys + variables.fluxKeys) || k in variables.notes)
    - message: kedabot may not change labels, owners or finalizers
      expression: >-
        variables.meta.all(k, k in ['annotations', 'managedFields', 'generation', 'resourceVersion'] || k in variables.metaWas && variables.meta[k] == variables.metaWas[k]) &&
        variables.metaWas.all(k, k in ['annotations', 'managedFields', 'generation', 'resourceVersion'] || k in variables.meta)
    - message: kedabot may not change the spec
      expression: >-
        variables.spec.all(k, k in [] || k in variables.specWas && variables.spec[k] == variables.specWas[k]) &&
        variables.specWas.all(k, k in [] || k in variables.spec)


---
# Source: kedabot/templates/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kedabot-confine
  labels:
    app.kubernetes.io/name: kedabot
    app.kubernetes.io/instance: "kedabot"
spec:
  policyName: kedabot-confine
  validationActions: [Deny]

