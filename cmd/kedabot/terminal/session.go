// Package terminal pauses, resumes and explains from a command line, under the caller's own credentials.
// It needs no running bot, and uses the bot's mechanics and verdicts.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/internal/spelling"
	"github.com/kedabot/kedabot/k8s"
)

// startWithin bounds all that comes before a change, and the change itself.
const startWithin = 30 * time.Second

// Subject is the object that a command names, and how to reach it.
type Subject struct {
	Access    *rest.Config
	Namespace string
	Target    lookup.Target
}

// ParseTarget reads NAME or KIND/NAME.
func ParseTarget(text string) (lookup.Target, error) {
	target := lookup.Target{Name: text}
	if kind, name, qualified := strings.Cut(text, "/"); qualified {
		if lookup.KnownKind(strings.ToLower(kind)) == "" {
			return target, fmt.Errorf("%q is not a kind like scaledobject or deployment; give a namespace with -n", kind)
		}
		target = lookup.Target{Kind: strings.ToLower(kind), Name: name}
	}
	if len(validation.IsDNS1123Subdomain(target.Name)) > 0 {
		return target, fmt.Errorf("%q is not the name of one autoscaler", target.Name)
	}
	return target, nil
}

// session is one command's view of its object.
type session struct {
	cluster *fleet.Cluster
	direct  *hold.Direct
	status  *hold.Status
}

// open calls use while the namespace's caches run. Those hold what the caller may list, and add to what can be told.
func (s Subject) open(ctx context.Context, use func(context.Context, session) error) error {
	connection, err := connect(s.Access, s.Namespace)
	if err != nil {
		return err
	}
	cluster := connection.Cluster
	var running parallel.Group
	defer running.Wait()
	ctx, stop := context.WithCancel(klog.NewContext(ctx, logr.Discard()))
	defer stop()
	starting, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()

	object, findErr := s.findByName(starting, cluster)
	if findErr != nil && !errors.Is(findErr, k8s.ErrGone) {
		return findErr
	}
	running.Go(ctx, cluster.Run)
	if err := cluster.Inventory.AwaitSync(starting); err != nil {
		return err
	}
	if findErr != nil {
		if object, err = s.findByWorkload(cluster); err != nil {
			return err
		}
	}
	direct := hold.NewDirect(connection, cluster.Server.Identity(starting))
	status, err := direct.Status(starting, object)
	if err != nil {
		return err
	}
	return use(ctx, session{cluster, direct, status})
}

// findByName needs no right to list. It returns k8s.ErrGone if no autoscaler has that name.
func (s Subject) findByName(ctx context.Context, cluster *fleet.Cluster) (api.ObjectRef, error) {
	var found []api.ObjectRef
	var forbidden []error
	kinds := slices.DeleteFunc(keda.Kinds(), func(kind string) bool { return s.Target.Kind != "" && !lookup.SpellsKind(s.Target.Kind, kind) })
	for _, kind := range kinds {
		switch scaler, err := cluster.Live.Scaler(ctx, api.ObjectRef{Kind: kind, Namespace: s.Namespace, Name: s.Target.Name}); {
		case err == nil:
			found = append(found, cluster.Inventory.RefOf(scaler))
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, err)
		case !errors.Is(err, k8s.ErrGone):
			return api.ObjectRef{}, fmt.Errorf("cannot use the cluster: %w", err)
		}
	}
	switch {
	case len(found) > 0:
		return theOne(found)
	case len(forbidden) > 0 && len(forbidden) == len(kinds):
		return api.ObjectRef{}, forbidden[0]
	}
	return api.ObjectRef{}, k8s.ErrGone
}

func (s Subject) findByWorkload(cluster *fleet.Cluster) (api.ObjectRef, error) {
	var found []api.ObjectRef
	var names []string
	matches := lookup.Query{Target: s.Target}.Matcher()
	for _, scaler := range cluster.Inventory.Scalers() {
		names = append(names, scaler.Name)
		if matches(scaler) {
			found = append(found, cluster.Inventory.RefOf(scaler))
		}
	}
	if len(found) > 0 {
		return theOne(found)
	}
	for _, hpa := range cluster.Inventory.PlainHPAs() {
		if matches(hpa) {
			found = append(found, cluster.Inventory.RefOf(hpa))
		}
	}
	if len(found) > 0 {
		return theOne(found)
	}
	hint := "check the name, -n and the context"
	if near := spelling.Near(s.Target.Name, names); len(near) > 0 {
		hint = "did you mean " + near[0] + "?"
	}
	return api.ObjectRef{}, fmt.Errorf("there is no autoscaler %q that you may see in the namespace %s; %s", s.Target.Name, s.Namespace, hint)
}

func theOne(found []api.ObjectRef) (api.ObjectRef, error) {
	if len(found) == 1 {
		return found[0], nil
	}
	names := make([]string, len(found))
	for i, object := range found {
		names[i] = strings.ToLower(object.Kind) + "/" + object.Name
	}
	slices.Sort(names)
	return api.ObjectRef{}, errors.New("more than one autoscaler goes by that name; write " + strings.Join(names, " or "))
}

func connect(access *rest.Config, namespaces ...string) (fleet.Connection, error) {
	return fleet.Connect(access, fleet.Options{ID: api.LocalCluster, Namespaces: namespaces}, slog.New(slog.DiscardHandler))
}
