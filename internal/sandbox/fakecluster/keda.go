package fakecluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// Namespace holds every workload.
const Namespace = "shop"

// AddApp adds a Deployment with 5 replicas, and a ScaledObject that keeps it between 1 and 20.
func (c *Cluster) AddApp(name string) { c.add("Deployment", name, "", 1) }

// AddDatabase is AddApp with a StatefulSet, and a minimum of 3. Its volume claims have that policy for when it is scaled.
func (c *Cluster) AddDatabase(name, whenScaled string) {
	c.add("StatefulSet", name, fmt.Sprintf(`,"volumeClaimTemplates":[{"metadata":{"name":"data"}}],
		"persistentVolumeClaimRetentionPolicy":{"whenScaled":%q}`, whenScaled), 3)
}

func (c *Cluster) add(kind, name, moreSpec string, minimum int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.put(strings.ToLower(kind)+"s", fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":%q,
		"metadata":{"namespace":%q,"name":%q},"spec":{"replicas":5%s}}`, kind, Namespace, name, moreSpec))
	c.reconcile(fmt.Appendf(nil, `{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","metadata":{"namespace":%q,"name":%q},
		"spec":{"scaleTargetRef":{"kind":%q,"name":%[2]q},"minReplicaCount":%[4]d,"maxReplicaCount":20,"triggers":
		[{"type":"kafka","metadata":{"bootstrapServers":"kafka.ops","consumerGroup":"shop","lagThreshold":"10"}}]}}`,
		Namespace, name, kind, minimum), "")
}

// AddRival adds an HPA that is not KEDA's to an app.
func (c *Cluster) AddRival(name, app string) {
	c.Put("horizontalpodautoscalers", hpa(name, app, "", 1, 20))
}

// Measure has an app's HPA report a load, and stay at its count.
func (c *Cluster) Measure(app string, load int32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.patch("horizontalpodautoscalers", "keda-hpa-"+app, "", fmt.Appendf(nil, `{"status":{"currentReplicas":%d,"desiredReplicas":%[1]d,
		"currentMetrics":[{"type":"External","external":{"current":{"averageValue":"%d"}}}]}}`, c.replicas(app), load/c.replicas(app)))
}

func hpa(name, app, owners string, low, high int32) string {
	return fmt.Sprintf(`{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler",
		"metadata":{"namespace":%q,"name":%q,"ownerReferences":[%s]},
		"spec":{"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":%q},"minReplicas":%d,"maxReplicas":%d,
			"metrics":[{"type":"External","external":{"metric":{"name":"s0-kafka"},"target":{"type":"AverageValue","averageValue":"10"}}}]},
		"status":{"conditions":[{"type":"ScalingActive","status":"True"}]}}`,
		Namespace, name, owners, app, low, high)
}

// reconcile stores a ScaledObject, and does at once what KEDA would do for its annotations and bounds.
func (c *Cluster) reconcile(body []byte, manager string) *object {
	scaler := decode[keda.Scaler](body)
	if slices.Contains(c.rules.Ignores, scaler.Name) {
		return c.put("scaledobjects", body)
	}
	name, paused, managers := scaler.Name, "False", "null"
	if scaler.Paused() {
		paused, managers = "True", fmt.Sprintf(`[{"manager":%q,"time":%q,"fieldsV1":{"f:%s":{},"f:%s":{}}}]`,
			manager, time.Now().UTC().Format(time.RFC3339), keda.Paused, api.AnnotationAutoResume)
	}
	stored := c.put("scaledobjects", merge(body, fmt.Appendf(nil, `{"metadata":{"managedFields":%s},
		"status":{
			"conditions":[{"type":"Ready","status":"True"},{"type":"Active","status":"True"},{"type":"Paused","status":%q}]}}`, managers, paused)))

	replicas := min(max(c.replicas(name), scaler.Min(), 1), scaler.Max())
	if scaler.Stopped() {
		c.remove("horizontalpodautoscalers", "keda-hpa-"+name)
		replicas = c.replicas(name)
	} else {
		owner := fmt.Sprintf(`{"kind":"ScaledObject","name":%q}`, name)
		c.put("horizontalpodautoscalers", []byte(hpa("keda-hpa-"+name, name, owner, max(scaler.Min(), 1), scaler.Max())))
		for key, direction := range map[string]string{keda.PausedScaleIn: "scaleDown", keda.PausedScaleOut: "scaleUp"} {
			if keda.SwitchedOn(scaler.Annotations, key) {
				c.patch("horizontalpodautoscalers", "keda-hpa-"+name, "keda",
					fmt.Appendf(nil, `{"spec":{"behavior":{%q:{"selectPolicy":"Disabled"}}}}`, direction))
			}
		}
	}
	if count, _, usable := keda.PausedCount(scaler.Annotations); usable {
		replicas = count
	}
	if replicas != c.replicas(name) {
		c.patch(c.workloads(name), name, "keda", fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	}
	return stored
}

func (c *Cluster) replicas(name string) int32 {
	return decode[struct{ Spec struct{ Replicas int32 } }](c.collection(c.workloads(name)).objects[name].body).Spec.Replicas
}

// workloads is the resource that holds an app's workload.
func (c *Cluster) workloads(name string) string {
	if c.collection("statefulsets").objects[name] != nil {
		return "statefulsets"
	}
	return "deployments"
}
