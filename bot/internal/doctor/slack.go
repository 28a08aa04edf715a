package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
)

// fixFor picks the advice for an error: one if Slack rejected the call, another if Slack did not answer.
func fixFor(err error, rejected string) string {
	if _, ok := errors.AsType[*send.RejectedError](err); ok {
		return rejected
	}
	return "check SLACK_API_URL, and that the network lets the bot reach Slack"
}

func (v *visit) checkSlack(ctx context.Context) {
	v.print("Slack")
	if v.Env.AppToken == "" {
		v.ok("Requests come over HTTP. Only a request from Slack can prove SLACK_SIGNING_SECRET: type /keda whoami")
	} else {
		v.checkSocket(ctx)
	}

	app, err := v.Slack.CheckToken(ctx)
	v.slackWorks = err == nil
	if err != nil {
		v.fail("SLACK_BOT_TOKEN: "+err.Error(), fixFor(err, "copy the Bot User OAuth Token from the app's OAuth & Permissions page"))
		return
	}
	v.ok("SLACK_BOT_TOKEN is that of @" + app.Name + " in " + app.Workspace)
	if app.Rotating {
		v.fail("It is a rotating token, so the bot will stop within 12 hours",
			"create the app anew from a manifest in deploy/slack: rotation cannot be turned off")
	}
	if app.OrgWide {
		v.warn("It is a token of the whole organisation, with which no user group can be read", "install the app to one workspace")
	}
	needed, before := send.Scopes(), v.failures
	for _, scope := range slices.Sorted(maps.Keys(needed)) {
		if !slices.Contains(app.Scopes, scope) {
			v.fail("The scope "+scope+" is missing, so the bot cannot "+needed[scope], "add it under OAuth & Permissions, and reinstall the app")
		}
	}
	if v.failures == before {
		v.ok("It has every scope that it needs")
	}
	for _, scope := range slices.Sorted(maps.Keys(send.LaterScopes())) {
		if !slices.Contains(app.Scopes, scope) {
			v.warn("The app is from an older manifest, without the scope "+scope+". The new one adds "+send.LaterScopes()[scope],
				"paste the manifest from deploy/slack under App Manifest, and reinstall the app")
		}
	}
	v.checkUserGroups(ctx)
	v.checkViews(ctx)
}

// checkSocket asks for an address but does not connect: Slack would send real commands to that connection, and they would be lost.
func (v *visit) checkSocket(ctx context.Context) {
	switch _, err := v.Slack.SocketURL(ctx); {
	case errors.Is(err, send.ErrSocketModeOff):
		v.fail(err.Error()+", so no command arrives", "turn it on under Socket Mode, or unset SLACK_APP_TOKEN to use HTTP")
	case err != nil:
		v.fail("SLACK_APP_TOKEN: "+err.Error(), fixFor(err, "under Basic Information, create an app-level token with the scope "+
			"connections:write"))
	default:
		v.ok(`SLACK_APP_TOKEN opens Socket Mode. Only the bot connects: look for "connected to Slack" in its log`)
	}
}

// checkViews has Slack validate each kind of view, so that a bad one is found before an incident.
func (v *visit) checkViews(ctx context.Context) {
	samples, accepted := view.Samples(), 0
	for _, sample := range samples {
		err := v.Slack.Validate(ctx, sample)
		switch {
		case err == nil:
			accepted++
		case !send.Invalid(err):
			v.warn("Slack would not judge the bot's views: "+err.Error(), fixFor(err, "try /keda, /keda pause and /keda why yourself"))
			return
		case sample.Optional:
			v.warn("Slack refuses "+sample.Name+": "+err.Error(), "none is needed: the bot sends text in its place")
		default:
			v.fail("Slack refuses "+sample.Name+": "+err.Error(), "upgrade kedabot, or report this line as a bug")
		}
	}
	v.ok(fmt.Sprintf("Slack accepts %d of %d kinds of view", accepted, len(samples)))
}

func (v *visit) checkUserGroups(ctx context.Context) {
	wanted := v.Config.GrantingUserGroups()
	if len(wanted) == 0 {
		return
	}
	if err := v.Slack.LoadUserGroups(ctx); err != nil {
		v.fail("No user group grants anything: "+err.Error(), fixFor(err, "user groups need a paid plan, and a token of one workspace"))
		return
	}
	members, _ := v.Slack.UserGroups(ctx) // they have just been loaded
	for _, group := range wanted {
		if _, known := members[string(group)]; known {
			v.ok("The user group " + string(group) + " can be read")
		} else {
			v.fail("The user group "+string(group)+" grants nothing: Slack does not list it", "correct its ID in the config, or enable it")
		}
	}
}
