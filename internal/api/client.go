package api

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/kube"
)

// GroupVersion is the API that serves the records.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "kedabot.dev", Version: "v1alpha1"}
}

// Client is the plain client for the records of one namespace. The bot uses it through Records.
// +kubebuilder:object:generate=false
type Client struct {
	Operations *gentype.ClientWithList[*Operation, *OperationList]
	Pauses     *gentype.ClientWithList[*Pause, *PauseList]
	Alerts     *gentype.ClientWithList[*Alert, *AlertList]
	Silences   *gentype.ClientWithList[*Silence, *SilenceList]
	Schedules  *gentype.ClientWithList[*Schedule, *ScheduleList]
	Validators *gentype.ClientWithList[*Validator, *ValidatorList]
}

// Resources lists the records as RBAC and URLs name them.
func Resources() []string {
	return []string{"operations", "pauses", "alerts", "silences", "schedules", "validators"}
}

// NewClient makes no request.
func NewClient(config *rest.Config, namespace string) (*Client, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(GroupVersion(), &Operation{}, &OperationList{}, &Pause{}, &PauseList{},
		&Alert{}, &AlertList{}, &Silence{}, &SilenceList{},
		&Schedule{}, &ScheduleList{}, &Validator{}, &ValidatorList{})
	client, err := kube.RESTClient(config, GroupVersion(), scheme)
	if err != nil {
		return nil, fmt.Errorf("create record client: %w", err)
	}
	codec := runtime.NewParameterCodec(scheme)
	return &Client{
		Operations: gentype.NewClientWithList("operations", client, codec, namespace,
			func() *Operation { return &Operation{} }, func() *OperationList { return &OperationList{} }),
		Pauses: gentype.NewClientWithList("pauses", client, codec, namespace,
			func() *Pause { return &Pause{} }, func() *PauseList { return &PauseList{} }),
		Alerts: gentype.NewClientWithList("alerts", client, codec, namespace,
			func() *Alert { return &Alert{} }, func() *AlertList { return &AlertList{} }),
		Silences: gentype.NewClientWithList("silences", client, codec, namespace,
			func() *Silence { return &Silence{} }, func() *SilenceList { return &SilenceList{} }),
		Schedules: gentype.NewClientWithList("schedules", client, codec, namespace,
			func() *Schedule { return &Schedule{} }, func() *ScheduleList { return &ScheduleList{} }),
		Validators: gentype.NewClientWithList("validators", client, codec, namespace,
			func() *Validator { return &Validator{} }, func() *ValidatorList { return &ValidatorList{} }),
	}, nil
}
