package terminal

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/cluster/preflight"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/manifest"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Finding is one row of the output. Its JSON is a contract.
type Finding struct {
	Rule      string          `json:"rule"`
	Severity  config.Severity `json:"severity"`
	Kind      string          `json:"kind"`
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Message   string          `json:"message"`
	Fix       string          `json:"fix"`
	// File is empty and Line 0 for an object in a cluster.
	File string `json:"file"`
	Line int    `json:"line"`

	origin manifest.Origin
}

// CheckResult is the outcome of one run.
type CheckResult struct {
	Findings []Finding
	// Checked counts the autoscalers, and Files those that were read.
	Checked, Files int
	// Problems is the input that could not be read, and PassedOver what was left out on purpose.
	Problems   []manifest.Problem
	PassedOver []manifest.Omission
	// Caveat says what was left unchecked, if anything.
	Caveat string
}

// CheckOptions apply to files and clusters alike.
type CheckOptions struct {
	Config *config.File
	// Version overrides the one that a cluster reports.
	Version keda.Version
	// Namespace is that of objects which name none in files, and the only one to check in a cluster.
	Namespace string
	// Exclude holds globs of the paths to leave out.
	Exclude []string
}

// add keeps the findings that belong to the object that was checked, so that a conflict comes once.
func (r *CheckResult) add(report rules.Report, options CheckOptions, name string, origin manifest.Origin) {
	for _, found := range report.Configured(options.Config.Alerts.Rules).Shown() {
		if found.Object.Name == name {
			r.Findings = append(r.Findings, Finding{
				Rule: found.Rule, Severity: found.Severity, Kind: found.Object.Kind, Namespace: found.Object.Namespace, Name: name,
				Message: found.Message, Fix: found.Fix, File: origin.File, Line: cmp.Or(found.Line, origin.Line), origin: origin,
			})
		}
	}
}

// CheckFiles checks files and folders. The path "-" is stdin. With complete, they are one cluster, in which nothing else exists.
func CheckFiles(paths []string, stdin io.Reader, complete bool, options CheckOptions) CheckResult {
	set := manifest.NewSet(manifest.Options{Namespace: cmp.Or(options.Namespace, metav1.NamespaceDefault), Version: options.Version})
	if slices.Contains(paths, "-") {
		set.Read("-", stdin)
	}
	set.ReadPaths(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "-" }), options.Exclude)
	result := CheckResult{Problems: set.Problems, PassedOver: set.PassedOver, Files: set.Files}
	if complete && (len(set.Problems) > 0 || set.Partial) {
		result.Caveat = "Missing workloads and authentications are not reported, since they may be in what was not read."
	}
	settings := rules.Settings{Version: options.Version, Tolerance: float64(options.Config.DefaultTolerance)}
	built := map[manifest.Place]bool{}
	for origin, snapshot := range set.Snapshots(settings, complete) {
		if origin.Build == "" || !built[origin.Place] {
			result.Checked++
		}
		built[origin.Place] = true
		result.add(rules.Check(snapshot), options, snapshot.Scaler.Name, origin)
	}
	for _, stray := range set.Strays {
		result.add(stray.Report, options, stray.Findings[0].Object.Name, stray.Origin)
	}
	result.Findings = sharedOnce(result.Findings)
	return result
}

// CheckCluster checks the cluster of a kubeconfig's context, with the live rules too. It changes nothing.
func CheckCluster(ctx context.Context, kubeContext string, options CheckOptions) (CheckResult, error) {
	access, err := fleet.Config(nil, kubeContext)
	if err != nil {
		return CheckResult{}, err
	}
	connection, err := connect(access, strings.Fields(options.Namespace)...)
	if err != nil {
		return CheckResult{}, err
	}
	cluster := connection.Cluster
	var running parallel.Group
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	starting, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if err := (preflight.Checker{Cluster: cluster}).CheckReadable(starting); err != nil {
		return CheckResult{}, err
	}
	running.Go(ctx, cluster.Run)
	if err := cluster.Inventory.AwaitSync(starting); err != nil {
		return CheckResult{}, err
	}
	cluster.SeedHistory(starting) // for the rule about flapping

	settings := cluster.Inspector.Settings(starting, options.Config)
	settings.Version = cmp.Or(options.Version, settings.Version)
	objects := cluster.Inventory.Checkable()
	slices.SortFunc(objects, func(a, b api.ObjectRef) int {
		return cmp.Or(cmp.Compare(a.Path(), b.Path()), cmp.Compare(a.Kind, b.Kind))
	})
	reports, unasked := make([]rules.Report, len(objects)), new(atomic.Int32)
	err = parallel.Each(len(objects), func(i int) error {
		var probe rules.Probe
		if objects[i].Kind != keda.KindHPA && options.Config.Probing() {
			probe = cluster.Inspector.Probe(ctx, objects[i])
			if !probe.Answered {
				unasked.Add(1)
			}
		}
		// The records are out of sight here, so the annotation stands in for them.
		scaler := cluster.Inventory.Scaler(objects[i])
		evidence := fleet.Evidence{Probe: probe, HasRecord: scaler != nil && scaler.Annotations[api.AnnotationOperation] != ""}
		reports[i] = cluster.Inspector.Inspect(ctx, objects[i], settings, evidence).Report
		return ctx.Err()
	})
	if err != nil {
		return CheckResult{}, err
	}
	var result CheckResult
	for i, object := range objects {
		result.Checked++
		result.add(reports[i], options, object.Name, manifest.Origin{})
	}
	unseen := cluster.Inventory.Unreadable()
	if unasked.Load() > 0 {
		unseen = append(unseen, "admission's answer to a dry run of a patch")
	}
	if len(unseen) > 0 {
		result.Caveat = "Some rules were skipped, for want of: " + strings.Join(unseen, ", ") + "."
	}
	return result, nil
}
