package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The annotations that a pause adds beside KEDA's. They inform people who read the object, and grant nothing.
const (
	AnnotationPausedBy  = "kedabot.dev/paused-by"
	AnnotationReason    = "kedabot.dev/reason"
	AnnotationUntil     = "kedabot.dev/until"
	AnnotationOperation = "kedabot.dev/operation"
	// AnnotationAutoResume asks for a pause made outside the bot to end by itself. It repeats the deadline that it is for,
	// so that one which is left behind cannot end a later pause.
	AnnotationAutoResume = "kedabot.dev/auto-resume"
	// AnnotationPrevious is the count from before a pause at a count, for a terminal to resume at.
	AnnotationPrevious = "kedabot.dev/previous"
	// AnnotationHolds lists, in JSON, the annotations of each hold of an object that has several.
	AnnotationHolds = "kedabot.dev/holds"
)

// Deadline reads AnnotationUntil. It is nil if that is missing or unreadable.
func Deadline(annotations map[string]string) *metav1.Time {
	until, err := time.Parse(time.RFC3339, strings.TrimSpace(annotations[AnnotationUntil]))
	if err != nil {
		return nil
	}
	return new(metav1.NewTime(until).Rfc3339Copy())
}

// The annotations that people write.
const (
	// AnnotationIgnore lists the rules that are muted for an object.
	AnnotationIgnore = "kedabot.dev/ignore"
	// AnnotationAlertChannel, on an object or its namespace, names a further channel for its alerts.
	AnnotationAlertChannel = "kedabot.dev/alert-channel"
)

// PauseKeys lists the annotations that a pause adds beside KEDA's.
func PauseKeys() []string {
	return []string{
		AnnotationPausedBy, AnnotationReason, AnnotationUntil, AnnotationOperation, AnnotationAutoResume, AnnotationPrevious, AnnotationHolds,
	}
}

// LocalCluster is the fixed ID of the cluster that holds the records.
const LocalCluster = "local"

// ObjectRef identifies one autoscaler. A re-created object is another object.
type ObjectRef struct {
	// Cluster is the cluster's fixed ID: "local" for the one that holds this record.
	Cluster string `json:"cluster"`
	// +kubebuilder:validation:Enum=ScaledObject;ScaledJob;HorizontalPodAutoscaler
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// Path is "namespace/name".
func (r ObjectRef) Path() string { return r.Namespace + "/" + r.Name }

// LogAttr names the object in a log line.
func (r ObjectRef) LogAttr() slog.Attr {
	return slog.Group("", "cluster", r.Cluster, "kind", r.Kind, "namespace", r.Namespace, "name", r.Name)
}

// Named leaves the UID out, so that it stands for the object under that name, now or later.
func (r ObjectRef) Named() ObjectRef {
	r.UID = ""
	return r
}

// Scope is some objects. A field that is empty matches any.
type Scope struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Scope covers the object alone.
func (r ObjectRef) Scope() Scope {
	return Scope{Cluster: r.Cluster, Namespace: r.Namespace, Kind: r.Kind, Name: r.Name}
}

// Ref is the scope as a reference whose empty fields stand for any.
func (s Scope) Ref() ObjectRef {
	return ObjectRef{Cluster: s.Cluster, Namespace: s.Namespace, Kind: s.Kind, Name: s.Name}
}

// Covers reports whether the object is in the scope.
func (s Scope) Covers(object ObjectRef) bool {
	fits := func(want, got string) bool { return want == "" || want == got }
	return s.Cluster == object.Cluster && fits(s.Namespace, object.Namespace) && fits(s.Kind, object.Kind) && fits(s.Name, object.Name)
}

// hashedName makes a record's name from what makes it unique.
func hashedName(prefix string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	return prefix + "-" + hex.EncodeToString(sum[:10])
}

// Person is someone in the chat, and the channel whose rights they used. For anyone else, it has at most a name.
type Person struct {
	// User is a user ID.
	User string `json:"user"`
	// Name is the person's name at the time, for people reading the record.
	Name string `json:"name,omitempty"`
	// Channel is a channel ID.
	Channel string `json:"channel"`
}

// Signature names the person for those who read an annotation or an Event.
func (p Person) Signature() string {
	if p.User == "" {
		return cmp.Or(p.Name, "someone outside Slack")
	}
	if p.Name == "" {
		return "slack:user:" + p.User
	}
	return p.Name + " (slack:user:" + p.User + ")"
}
