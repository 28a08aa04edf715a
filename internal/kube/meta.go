package kube

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Creator names the field manager that made an autoscaler. The API records no such thing, so this is the
// one that owns the reference to its target, which is seldom changed, or else the first.
func Creator(object metav1.Object) string {
	entries := object.GetManagedFields()
	for _, entry := range entries {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:scaleTargetRef"`)) {
			return entry.Manager
		}
	}
	if i := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "" }); i >= 0 {
		return entries[i].Manager
	}
	return ""
}

// Identity keeps only what a cache needs to file an object.
func Identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
	}
}

// SlimMeta keeps an autoscaler's identity, age, labels, owners and Creator, and the annotations of KEDA, downscalers, Flux and kedabot.
func SlimMeta(object metav1.Object) metav1.ObjectMeta {
	slim := Identity(object)
	slim.Generation, slim.CreationTimestamp = object.GetGeneration(), object.GetCreationTimestamp()
	slim.Labels, slim.OwnerReferences = object.GetLabels(), object.GetOwnerReferences()
	for key, value := range object.GetAnnotations() {
		if strings.Contains(key, "keda") || strings.HasPrefix(key, "downscaler/") || strings.Contains(key, ".toolkit.fluxcd.io/") {
			metav1.SetMetaDataAnnotation(&slim, key, value)
		}
	}
	if creator := Creator(object); creator != "" {
		slim.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: creator}}
	}
	return slim
}

// Owns reports whether a manager's entry covers a field or an annotation of that name, anywhere outside the status.
func Owns(entry metav1.ManagedFieldsEntry, field string) bool {
	return entry.Subresource != "status" && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+field+`"`))
}
