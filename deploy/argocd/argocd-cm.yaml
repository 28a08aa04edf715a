# Makes Argo CD keep kedabot's limits, and sync while an autoscaler is paused. It replaces these four keys, if you have set them.
#
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file deploy/argocd/argocd-cm.yaml
data:
  resource.customizations.ignoreDifferences.keda.sh_ScaledObject: &ignore |
    managedFieldsManagers: [kedabot]
  resource.customizations.ignoreDifferences.keda.sh_ScaledJob: *ignore
  resource.customizations.health.keda.sh_ScaledObject: &health |
    local conditions = {Ready = {}, Paused = {}, Fallback = {}}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, fallback = conditions.Ready, conditions.Fallback
    local paused = conditions.Paused.status == "True"
    -- KEDA often leaves that condition true after a ScaledJob is resumed.
    if obj.kind == "ScaledJob" then
      local asked = ((obj.metadata or {}).annotations or {})["autoscaling.keda.sh/paused"]
      paused = paused and asked ~= nil and asked ~= "false"
    end

    if ready.status == "False" then
      return {status = "Degraded", message = ready.message or "KEDA cannot scale it"}
    end
    -- Under a pause, what the other conditions say may date from before it.
    if paused then
      return {status = "Healthy", message = "Autoscaling is paused"}
    end
    if fallback.status == "True" then
      return {status = "Degraded", message = fallback.message or "KEDA uses its fallback"}
    end
    if ready.reason == "PartialTriggerError" then
      return {status = "Degraded", message = ready.message or "A trigger fails"}
    end
    if ready.status == "True" then
      return {status = "Healthy", message = ready.message or "KEDA scales it"}
    end
    return {status = "Progressing", message = "KEDA has not taken it up yet"}
  resource.customizations.health.keda.sh_ScaledJob: *health
