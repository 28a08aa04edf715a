package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/leader"
)

func (v *visit) checkSocket(ctx context.Context) {
	address, err := v.Slack.SocketURL(ctx)
	if errors.Is(err, send.ErrSocketModeOff) {
		v.fail(err.Error()+", so no command arrives", "turn it on under Socket Mode, or unset SLACK_APP_TOKEN to use HTTP")
		return
	}
	if err != nil {
		v.fail("SLACK_APP_TOKEN: "+err.Error(), fixFor(err, "under Basic Information, create an app-level token with the scope "+
			"connections:write"))
		return
	}
	connections, err := transport.CountConnections(ctx, address)
	if err != nil {
		v.fail("Socket Mode does not connect: "+err.Error(),
			"let WebSockets through to Slack, and run at most ten Pods of the bot for one app")
		return
	}
	v.ok("SLACK_APP_TOKEN opens Socket Mode")

	const consequence, fix = "Slack gives each command to any one of them", "give each install its own Slack app"
	switch instances, exact := v.countInstances(ctx); {
	case connections <= instances:
	case exact:
		v.fail(fmt.Sprintf("Another install shares this app (connections: %d, Pods here: %d). %s",
			connections, instances, consequence), fix+"; during a rollout, run this again afterwards")
	default:
		v.warn(fmt.Sprintf("The app has %d connections. If this install has fewer Pods, another shares the app. %s",
			connections, consequence), fix)
	}
}

// countInstances counts the bot's Pods. Where there are none to see, the Lease tells only whether any instance runs.
func (v *visit) countInstances(ctx context.Context) (count int, exact bool) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	local := v.Fleet[api.LocalCluster]
	pods, err := local.Clients.Core.Pods(v.Env.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: "app.kubernetes.io/name=kedabot", FieldSelector: "status.phase=Running",
	})
	if err == nil && len(pods.Items) > 0 {
		return len(pods.Items), true
	}
	if held, err := leader.Held(ctx, local.Access, v.Env.Namespace); err == nil && !held {
		return 0, true
	}
	return 1, false
}
