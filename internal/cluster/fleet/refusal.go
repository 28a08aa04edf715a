package fleet

import (
	"context"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

var (
	// aboutOnePod is the part of a refusal that differs with each try.
	aboutOnePod = regexp.MustCompile(`^.*?pods "[^"]*" is forbidden: `)
	// overQuota has only the quota's name, resources and amounts.
	overQuota = regexp.MustCompile(`^exceeded quota: [\w.-]+(?:, (?:requested|used|limited): (?:,?[\w./-]+=[\d.]+[a-zA-Z]{0,2})+)+$`)
)

// refusalOfPod words why a workload's controller cannot create a Pod.
func refusalOfPod(message string, private keda.Private) string {
	message = aboutOnePod.ReplaceAllString(message, "")
	if !overQuota.MatchString(message) {
		message = private.Hide(message)
	}
	if quota, exceeded := strings.CutPrefix(message, "exceeded quota: "); exceeded {
		message = "quota exceeded (" + quota + ")"
	}
	return api.Clip(message, longestError)
}

// failedCreate reads that from an Event. It is empty if there is none, or that cannot be read.
func (e *evidence) failedCreate(ctx context.Context, namespace string, target keda.ScaleTarget) string {
	about := fields.Set{"involvedObject.kind": target.Kind, "involvedObject.name": target.Name}
	message, _ := e.latestEvent(ctx, namespace, about, "FailedCreate") // the count stands without it
	if message == "" {
		return ""
	}
	var private keda.Private
	if target.Is(keda.ScaleTarget{APIVersion: "apps/v1", Kind: "StatefulSet", Name: target.Name}) {
		// The cache holds no values, and the bot may list but not get.
		named := metav1.ListOptions{FieldSelector: fields.Set{"metadata.name": target.Name}.String()}
		if sets, err := e.clients.Apps.StatefulSets(namespace).List(ctx, named); err == nil && len(sets.Items) == 1 {
			private = keda.PrivateOfWorkload(&sets.Items[0], &sets.Items[0].Spec.Template.Spec)
		}
	}
	return refusalOfPod(message, private)
}
