package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

func (v *visit) checkChannels(ctx context.Context) {
	v.print("", "Channels")
	var channels, routed []string
	for id := range v.Config.Channels {
		channels = append(channels, string(id))
	}
	for _, route := range v.Config.Alerts.Routes {
		routed = append(routed, string(route.Channel))
	}
	for _, id := range v.Config.Alerts.AnnotationChannels {
		if id != "*" {
			routed = append(routed, string(id))
		}
	}
	for _, cluster := range v.readable {
		channels = append(channels, cluster.Inventory.BoundChannels("")...)
	}
	channels = slices.Compact(slices.Sorted(slices.Values(append(channels, routed...))))
	if len(channels) == 0 {
		v.warn("I know of no channel", "list them under bindings in the chart's values, or under channels in the config")
	}
	for _, id := range channels {
		v.checkChannel(ctx, id, slices.Contains(routed, id))
	}
}

// checkReminders finds autoscalers for which a pause by a script would remind no channel. The CLI cannot warn of that itself.
func (v *visit) checkReminders(ctx context.Context) {
	resumers := access.NewResumers(v.Fleet, config.NewLive(v.Config))
	var objects []api.ObjectRef
	for _, cluster := range v.readable {
		for _, scaler := range cluster.Inventory.Scalers() {
			if object := cluster.Inventory.RefOf(scaler); len(config.ChannelsForHolds(v.Config.Alerts, cluster.Inventory.Address(object))) == 0 {
				objects = append(objects, object)
			}
		}
	}
	unrouted, err := parallel.Filter(ctx, objects, func(ctx context.Context, object api.ObjectRef) (bool, error) {
		channels, err := resumers.Of(ctx, object)
		return len(channels) == 0, err
	})
	if err != nil || len(unrouted) == 0 { // checkChannel has already reported a failed review
		return
	}
	first := slices.MinFunc(unrouted, func(a, b api.ObjectRef) int { return cmp.Compare(a.Path(), b.Path()) })
	v.warn(fmt.Sprintf("A pause by a script or from a terminal would remind nobody, for %d of the autoscalers, such as %s",
		len(unrouted), v.Fleet.Name(first)), "add an alert route that takes them, or bind a channel that may resume them")
}

func (v *visit) checkChannel(ctx context.Context, id string, routed bool) {
	name, public := v.checkMembership(ctx, id)
	settings := v.Config.Channel(id)
	rights, writes, err := v.rights(ctx, id, settings)
	switch {
	case err != nil:
		v.fail(name+": "+err.Error(), "let the bot create subjectaccessreviews")
	case len(rights) > 0:
		v.ok(name + " may " + strings.Join(rights, "; "))
	case len(v.readable) > 0 && !routed:
		v.warn(name+" has no rights in any namespace that has an autoscaler",
			"kubectl -n "+cmp.Or(string(settings.Namespace), "NAMESPACE")+" create rolebinding kedabot-"+
				strings.ToLower(id)+" --clusterrole kedabot-responder --group slack:channel:"+id)
	}
	if public && writes && settings.Allow == nil && !v.Config.AlertsOnly {
		v.warn(name+" is public and has write rights, so anyone can join it and change production",
			"make it private, or set channels."+id+".allow or channelDefaults.allow in the config")
	}
}

func (v *visit) checkMembership(ctx context.Context, id string) (name string, public bool) {
	if !v.slackWorks || access.Direct(id) {
		return id, false
	}
	channel, err := v.Slack.Channel(ctx, id)
	if err != nil {
		v.fail(id+" cannot be seen: "+err.Error(), fixFor(err, "check the ID, and type /invite @keda in that channel"))
		return id, false
	}
	switch name = "#" + channel.Name + " (" + id + ")"; {
	case channel.Archived:
		v.fail(name+" is archived", "unarchive it, or remove it from the config and its bindings")
	case !channel.HasBot:
		v.fail(name+" does not have the bot as a member", "type /invite @keda there")
	case channel.ReadOnly, channel.ThreadOnly:
		v.fail(name+" is read-only, so the bot cannot start a message there", "let it post, under the channel's posting permissions")
	default:
		v.ok(name + " has the bot as a member")
	}
	if channel.Shared {
		v.warn(name+" is shared with another organisation, whose members can read every change and alert, though not act on them",
			"use a channel of your own")
	}
	return name, !channel.Private
}

// rights describes what any member of a channel may do. Places with the same verbs are listed together.
func (v *visit) rights(ctx context.Context, channel string, settings config.Channel) (lines []string, writes bool, err error) {
	subject, places := access.AnyMember(v.Config, channel), map[string][]string{}
	for _, cluster := range v.readable {
		namespaces := []string{"", string(settings.Namespace)}
		for _, scaler := range cluster.Inventory.Scalers() {
			namespaces = append(namespaces, scaler.Namespace)
		}
		slices.Sort(namespaces)
		namespaces = slices.Compact(namespaces)
		granted := make([]string, len(namespaces))
		if err := parallel.Each(len(namespaces), func(i int) (err error) {
			granted[i], err = verbs(ctx, cluster, subject, namespaces[i])
			return err
		}); err != nil {
			return nil, false, err
		}
		for i, verbs := range granted {
			place := cmp.Or(namespaces[i], "every namespace")
			if len(v.Fleet) > 1 {
				place += " of " + cluster.ID
			}
			if verbs != "" && (i == 0 || verbs != granted[0]) {
				places[verbs], writes = append(places[verbs], place), writes || verbs != string(authz.Read)
			}
		}
	}
	for _, verbs := range slices.Sorted(maps.Keys(places)) {
		lines = append(lines, verbs+" in "+strings.Join(places[verbs], ", "))
	}
	return lines, writes, nil
}

func verbs(ctx context.Context, cluster *fleet.Cluster, subject authz.Subject, namespace string) (string, error) {
	var granted []string
	for _, verb := range []authz.Verb{authz.Read, authz.Freeze, authz.Pause, authz.Resume, authz.Limit, authz.Silence, authz.Schedule} {
		for _, kind := range keda.Kinds() {
			allowed, err := cluster.Authorizer.Allowed(ctx, subject, verb,
				authz.Resource{Group: keda.Group, Resource: keda.Resource(kind), Namespace: namespace})
			if err != nil {
				return "", err
			}
			if allowed {
				granted = append(granted, string(verb))
				break
			}
		}
	}
	return strings.Join(granted, ", "), nil
}
