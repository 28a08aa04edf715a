package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kedabot/kedabot/bot/internal/send"
)

// fixFor gives the fix for Slack saying no, or else that for Slack not answering.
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
	} else if _, err := v.Slack.SocketURL(ctx); err != nil {
		v.fail("SLACK_APP_TOKEN: "+err.Error(),
			fixFor(err, "under Basic Information, create an app-level token with the scope connections:write"))
	} else {
		v.ok("SLACK_APP_TOKEN opens Socket Mode")
	}

	app, err := v.Slack.CheckToken(ctx)
	v.slackWorks = err == nil
	if err != nil {
		v.fail("SLACK_BOT_TOKEN: "+err.Error(), fixFor(err, "copy the Bot User OAuth Token from the app's OAuth & Permissions page"))
		return
	}
	v.ok("SLACK_BOT_TOKEN is that of @" + app.Name + " in " + app.Workspace)
	needed, before := send.Scopes(), v.failures
	for _, scope := range slices.Sorted(maps.Keys(needed)) {
		if !slices.Contains(app.Scopes, scope) {
			v.fail("The scope "+scope+" is missing, so the bot cannot "+needed[scope], "add it under OAuth & Permissions, and reinstall the app")
		}
	}
	if v.failures == before {
		v.ok("It has every scope that it needs")
	}
	v.checkUserGroups(ctx)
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
