package hold

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// argoFix is the one-time step that makes Argo CD keep limits, and sync through pauses.
const argoFix = "The one-time fix is to patch Argo CD's settings with kedabot's deploy/argocd/argocd-cm.yaml."

// deployment is a new hold, and the tool that deploys its object.
type deployment struct {
	target *api.Target
	seen   *k8s.Observation
	// sync is nil unless that tool is Argo CD.
	sync *keda.Sync
	// declarer is the tool whose manifest sets the workload's replicas, if any.
	declarer string
}

// checkDeployer works out what a deploy would do to a new hold, and the hold to a deploy. It refuses one that would not last a minute.
func (p *planner) checkDeployer(ctx context.Context, wanted intent.Intent, target *api.Target, seen *k8s.Observation) error {
	if target.Hold.Resumes() {
		return nil
	}
	cluster, d := p.objects.fleet[target.Object.Cluster], deployment{target: target, seen: seen}
	if deployer := keda.DeployerOf(seen.Scaler); deployer.Manager == keda.ArgoCD {
		d.sync = new(cluster.Live.Sync(ctx, string(p.config.Current().ArgoCDNamespace), deployer.Application))
		if d.sync.Replaces(seen.Scaler) {
			d.note("Argo CD syncs it with Replace=true, so its next sync drops this " + target.Hold.Noun() + ".")
		}
	}
	d.declarer = cluster.Inspector.CountOwners(ctx, seen.Scaler).Declarer
	if target.Hold.Limits() {
		return d.checkLimit(wanted)
	}
	d.checkSyncs()
	if holdsCount(target.Object.Kind, target.Hold) {
		d.checkCount()
	}
	return nil
}

func (d deployment) note(text string) { d.target.Caveats = append(d.target.Caveats, text) }

func (d deployment) ask(topic api.Topic, text string) {
	d.target.Questions = append(d.target.Questions, api.Question{Topic: topic, Text: text})
}

func (d deployment) checkLimit(wanted intent.Intent) error {
	scaler := d.seen.Scaler
	switch key := scaler.OptOut(); {
	case key == "", scaler.OptedOutByOthers():
	case key == keda.FluxReconcile:
		d.note("Flux leaves the " + scaler.Kind + " alone for as long as it is limited, so changes to it from Git wait until then.")
	default:
		d.note("Flux's drift detection leaves it alone for as long as it is limited. An upgrade of its HelmRelease can still undo the limit.")
	}
	// A sync leaves alone what its manifest does not set.
	own := scaler.Under(api.Bounds{}).Bounds()
	fields := slices.DeleteFunc(scaler.Under(d.target.Hold.Limit).Bounds().Differing(own), func(field string) bool {
		return !slices.Contains(own.Differing(api.Bounds{}), field)
	})
	putBack, manager := "put "+strings.Join(fields, " and ")+" back", keda.DeployerOf(scaler).Manager
	ask := func(text string) {
		if wanted.Kind != intent.Undo { // that goes back to a limit whose surprises were accepted
			d.ask(api.TopicOwnedByGit, text+" I will tell you if the limit is undone.")
		}
	}
	if d.sync == nil {
		if len(fields) > 0 && manager != "" && scaler.OptOut() == "" {
			ask("It is deployed by " + manager + ", so the next upgrade can " + putBack + ", or fail on a conflict.")
		}
		return nil
	}
	switch d.sync.LimitFate(scaler, fields) {
	case keda.Lasts:
	case keda.LastsUntilDeploy:
		lasts := "It lasts until the next sync of the Argo CD Application " + d.sync.Name + ", which will " + putBack + ". "
		switch {
		case d.sync.Replaces(scaler): // that has been said
		case d.sync.Application == nil:
			d.note("Argo CD's self-heal leaves it alone. I do not know whether a deploy does, since I cannot read " + d.sync.Unread + ".")
		case d.sync.IgnoresLimit(scaler, fields):
			d.note(lasts + "To keep limits through deploys, give it the sync option RespectIgnoreDifferences=true.")
		default:
			d.note(lasts + argoFix + " The Application also needs the sync option RespectIgnoreDifferences=true.")
		}
	case keda.FateUnknown:
		ask("Argo CD deploys it (" + manager + "), and I do not know whether self-heal would " + putBack + " within seconds, " +
			"since I cannot read " + d.sync.Unread + ".")
	case keda.Undone:
		if wanted.Batch { // its rows are short
			return &ImpossibleError{"Argo CD would undo it within seconds. " + argoFix}
		}
		since := " self-heals. "
		if !d.sync.Application.Spec.SyncPolicy.Automated.SelfHeal {
			since = " has yet to sync its latest commit, and any difference sets that off. "
		}
		why := "Argo CD would " + putBack + " within seconds, since the Application " + d.sync.Name + since + argoFix
		countUndone := d.declarer != "" && d.sync.CountFate(scaler) == keda.Undone
		if scaler.Kind == keda.ScaledObject && wanted.Kind == intent.Pause && !countUndone {
			why = strings.TrimSpace(why + " " + NearestPause(d.target.Object, d.target.Hold.Limit, wanted.Terms, d.seen))
		}
		return &ImpossibleError{why}
	}
	return nil
}

// checkSyncs is for a pause.
func (d deployment) checkSyncs() {
	if d.sync == nil {
		return
	}
	switch waits, known := d.sync.WaitsForResume(d.seen.Scaler); {
	case waits:
		d.note("This holds up syncs of the Argo CD Application " + d.sync.Name + ": its later waves and hooks wait until the resume. " + argoFix)
	case !known:
		d.note("Argo CD deploys it. I do not know whether a sync would wait for the resume, since I cannot read " + d.sync.Unread + ".")
	}
}

// checkCount is for a hold at a count.
func (d deployment) checkCount() {
	fate := keda.LastsUntilDeploy
	if d.sync != nil {
		fate = d.sync.CountFate(d.seen.Scaler)
	}
	if d.declarer == "" || fate == keda.Lasts {
		return
	}
	cause, when := "The workload's manifest sets its replicas ("+d.declarer+"), so ", "applying it again"
	if fate == keda.Undone {
		when = "within seconds Argo CD"
	}
	const advice = " while KEDA still reports Paused. Remove replicas from that manifest."
	if ptr.Deref(cmp.Or(d.target.Hold.Replicas, d.target.Count, d.seen.Replicas), 1) == 0 {
		d.ask(api.TopicStartsPods, cause+when+" will start its Pods"+advice)
	} else {
		d.note(cause + when + " can move the count" + advice)
	}
}
