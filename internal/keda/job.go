package keda

// Job is what a ScaledJob starts.
// +kubebuilder:object:generate=true
type Job struct {
	ActiveDeadlineSeconds *int64      `json:"activeDeadlineSeconds,omitempty"`
	Template              JobTemplate `json:"template"`
}

// JobTemplate is a Job's Pod template.
// +kubebuilder:object:generate=true
type JobTemplate struct {
	Spec JobPod `json:"spec"`
}

// JobPod is the spec of a Job's Pods.
// +kubebuilder:object:generate=true
type JobPod struct {
	Containers []Container `json:"containers"`
}

// Container has the names of its variables, and never their values.
// +kubebuilder:object:generate=true
type Container struct {
	Name    string     `json:"name"`
	Env     []Variable `json:"env,omitempty"`
	EnvFrom []Variable `json:"envFrom,omitempty"`
}

// Variable is one entry of env, or with no name one of envFrom.
type Variable struct {
	Name string `json:"name,omitempty"`
}

// Jobs is how a ScaledJob's Jobs fare.
type Jobs struct {
	// Unfinished counts its Jobs, and Running those of them that have a Pod which runs.
	Unfinished, Running int
	// Each of these is empty, or a cause: why KEDA cannot create Jobs, why their Pods do not start, and why the latest have all failed.
	Refused, Waiting, Failing string
	// Absent is true if it is active, and yet has no Job that is unfinished or from its last few polls.
	Absent bool
}

// JobCreateFailed is the reason of an Event from KEDA 2.19, and of the Ready condition from 2.21.
const JobCreateFailed = "KEDAJobCreateFailed"
