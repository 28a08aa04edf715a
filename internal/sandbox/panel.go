package sandbox

import (
	"cmp"
	"context"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// panel reads the cluster itself, so that the page can be held against what the bot says.
func (s *Sandbox) panel(ctx context.Context) fakeslack.Panel {
	workloads, err := s.demoWorkloads(ctx)
	if err != nil {
		return fakeslack.Panel{Caption: "The cluster cannot be read: " + err.Error()}
	}
	operator := "KEDA is a small stand-in (make demo KEDA=real runs the real one)"
	if s.RealKEDA {
		operator = "KEDA's real operator and webhook run"
	}
	panel := fakeslack.Panel{
		Caption: "Replica counts from a real API server. " + operator + ". Pods are objects only, and no HPA controller runs.",
	}
	for i := range workloads {
		scaler := &workloads[i].scaler
		var holds []string
		for _, key := range keda.PauseKeys() {
			if value, present := scaler.Annotations[key]; present {
				holds = append(holds, key[strings.IndexByte(key, '/')+1:]+": "+value)
			}
		}
		panel.Workloads = append(panel.Workloads, fakeslack.Workload{
			Name: scaler.Namespace + "/" + scaler.Name, Kind: cmp.Or(scaler.Target().Kind, scaler.Kind),
			Replicas: workloads[i].replicas, Pods: len(workloads[i].pods), Hold: strings.Join(holds, ", "),
		})
	}
	return panel
}
