package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// panel reads the cluster itself, so that the page can be held against what the bot says.
func (s *Sandbox) panel(ctx context.Context) fakeslack.Panel {
	workloads, err := s.allScaled(ctx)
	if err != nil {
		return fakeslack.Panel{Caption: "The cluster cannot be read: " + err.Error()}
	}
	panel := fakeslack.Panel{Caption: "Counts come from a real API server. KEDA, the HPA and the Pods are simple stand-ins: " +
		"one Pod for each 10 of load, at once. make demo KEDA=real runs the real ones."}
	if s.RealKEDA {
		panel.Caption = "KEDA " + s.KEDAVersion.String() + " and Kubernetes' own controllers run here, at one Pod for each 10 of load. " +
			"kwok calls the Pods ready, and nothing runs in them."
	}
	for i := range workloads {
		scaler := &workloads[i].scaler
		var holds []string
		for _, key := range append(keda.PauseKeys(), keda.Limit) {
			if value, present := scaler.Annotations[key]; present {
				holds = append(holds, key[strings.IndexByte(key, '/')+1:]+": "+value)
			}
		}
		row := fakeslack.Workload{
			Name: scaler.Namespace + "/" + scaler.Name, Kind: cmp.Or(scaler.Target().Kind, scaler.Kind),
			Replicas: workloads[i].replicas, Pods: len(workloads[i].pods), Hold: strings.Join(holds, ", "),
		}
		for _, load := range []fakeslack.Load{{Label: "load", Source: row.Name}, {Label: "cpu", Source: CPU(scaler.Namespace, scaler.Name)}} {
			if source, known := s.Loads.Get(load.Source); known {
				load.Value, load.Broken = source.Value, source.Broken
				row.Loads = append(row.Loads, load)
			}
		}
		panel.Workloads = append(panel.Workloads, row)
	}
	return panel
}

// wave moves one load up and down until someone sets it.
type wave struct {
	loads  *Loads
	source string
	taken  atomic.Bool
}

func (w *wave) run(ctx context.Context) error {
	steps := []float64{70, 110, 150, 120, 80, 40, 30, 50}
	for i := 0; !w.taken.Load(); i++ {
		w.loads.Set(w.source, steps[i%len(steps)])
		if !kube.Sleep(ctx, 12*time.Second) {
			break
		}
	}
	return nil
}

// control is the page's way to change a load.
func (w *wave) control(workload string, load fakeslack.Load) error {
	before, known := w.loads.Get(workload)
	if !known || load.Value < 0 {
		return fmt.Errorf("%s has no load that could be %g", workload, load.Value)
	}
	if workload == w.source && load.Broken == before.Broken {
		w.taken.Store(true)
	}
	w.loads.Edit(workload, func(source *Source) { source.Value, source.Broken = load.Value, load.Broken })
	return nil
}
