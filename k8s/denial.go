package k8s

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// Denial is admission refusing a write. Admission judges the whole object, so the cause is seldom the pause itself.
type Denial struct {
	// Summary says who refused and why, in plain words.
	Summary string
	// Quote is the message of the webhook or policy that refused, without the values of the triggers' metadata and of a Job's environment.
	Quote string
	// Advice introduces Commands.
	Advice string
	// Commands clear the obstacle.
	Commands []string
	// Refuser names the webhook or the policy, or is "kube-apiserver".
	Refuser string
	// TimedOut is true if a webhook was too slow to give any verdict.
	TimedOut bool
	// HPA names the other autoscaler, if that is the obstacle.
	HPA string
}

func (d *Denial) Error() string { return d.Summary + " " + d.Quote }

// The API server names the webhook or policy only in its message. What goes on into a shell command must be a plain name.
const plainName = `([a-zA-Z0-9][a-zA-Z0-9.:-]*)`

// ownPolicySays begins each message of the chart's policy, which confines the bot. Turning that one off is never the advice.
const ownPolicySays = "kedabot may "

var (
	webhookDenied = regexp.MustCompile(`(?s)admission webhook "` + plainName + `" denied the request:? ?(.*)`)
	webhookFailed = regexp.MustCompile(`(?s)failed calling webhook "` + plainName + `": (.*)`)
	policyDenied  = regexp.MustCompile(`(?s)ValidatingAdmissionPolicy '` + plainName + `' with binding '` +
		plainName + `' denied request: (.*)`)

	timeOut = regexp.MustCompile(`(?i)deadline exceeded|i/o timeout|timeout exceeded|timed out|handshake timeout`)

	otherHPA       = regexp.MustCompile(`(?:already managed by the|the existing) hpa '` + plainName + `'`)
	otherScaler    = regexp.MustCompile(`already managed by the ScaledObject '` + plainName + `'`)
	missingRequest = regexp.MustCompile(`the container ` + plainName + ` doesn't have the (cpu|memory) request`)
	unknownKind    = regexp.MustCompile(`no matches for kind "` + plainName + `"`)
	plainWord      = regexp.MustCompile(`^` + plainName + `$`)
)

// private reads what a refusal must not repeat. A Scaler lacks some of that.
func (r *Reader) private(ctx context.Context, object api.ObjectRef) keda.Private {
	whole, _ := r.Whole(ctx, object) // of an object that cannot be read, no text passes
	return keda.PrivateOf(whole)
}

// denialOf returns nil if err is not a refusal by admission.
func denialOf(err error, scaler *keda.Scaler) *Denial {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return nil
	}
	message := status.Status().Message
	edit := fmt.Sprintf("kubectl -n %s edit %s %s", scaler.Namespace, strings.ToLower(scaler.Kind), scaler.Name)
	if found := policyDenied.FindStringSubmatch(message); found != nil {
		if strings.HasPrefix(found[3], ownPolicySays) {
			return &Denial{
				Summary: fmt.Sprintf("My own admission policy, %s, does not allow this write.", found[1]),
				Quote:   found[3],
				Refuser: found[1],
				Advice: "Whoever installed me can render it again from today's chart, with the allowLimits and allowSpecChanges of my config. " +
					"If it is current, a mutating webhook may be adding to my write. To see it:",
				Commands: []string{"kubectl get validatingadmissionpolicy " + found[1] + " -o yaml"},
			}
		}
		return &Denial{
			Summary: fmt.Sprintf("The admission policy %s refused the write.", found[1]),
			Quote:   found[3],
			Refuser: found[1],
			Advice:  "Make the object meet the policy. Failing that, a cluster admin can turn the policy into a warning, for everything it covers:",
			Commands: []string{
				edit,
				fmt.Sprintf(`kubectl patch validatingadmissionpolicybinding %s --type=merge -p '{"spec":{"validationActions":["Warn"]}}'`, found[2]),
			},
		}
	}
	if found := webhookFailed.FindStringSubmatch(message); found != nil {
		return &Denial{
			Summary:  fmt.Sprintf("The admission webhook %s does not answer, and it is set to block writes while it is down.", found[1]),
			Quote:    found[2],
			Refuser:  found[1],
			TimedOut: timeOut.MatchString(found[2]),
			Advice:   "Find it, then restart it or have a cluster admin set its failurePolicy to Ignore:",
			Commands: []string{
				"kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o " +
					"custom-columns='NAME:.metadata.name,WEBHOOKS:.webhooks[*].name' | grep " + found[1],
			},
		}
	}
	invalid := Denial{Advice: "Fix what it objects to:", Commands: []string{edit}, Refuser: "kube-apiserver"}
	if found := webhookDenied.FindStringSubmatch(message); found != nil {
		invalid.Summary, invalid.Quote = fmt.Sprintf("The admission webhook %s refused the write.", found[1]), found[2]
		invalid.Refuser = found[1]
		if found[1] == keda.Webhook(scaler.Kind) {
			explainKEDA(&invalid, scaler)
		}
		return &invalid
	}
	if apierrors.IsInvalid(err) {
		invalid.Summary, invalid.Quote = "The API server refused the write, because the object is not valid.", message
		return &invalid
	}
	return nil
}

func explainKEDA(denial *Denial, scaler *keda.Scaler) {
	const refused = "KEDA's webhook refused the write: "
	kubectl := "kubectl -n " + scaler.Namespace
	remove := func(kind, name string) []string {
		return []string{
			fmt.Sprintf("%s get %s %s -o yaml > %s.yaml", kubectl, kind, name, name),
			fmt.Sprintf("%s delete %s %s", kubectl, kind, name),
		}
	}
	target := scaler.Target()
	denial.Summary = refused + "it finds the object invalid, and then refuses every write to it."
	if found := otherHPA.FindStringSubmatch(denial.Quote); found != nil {
		denial.Summary = refused + fmt.Sprintf("the HPA %s also scales %s %s.", found[1], target.Kind, target.Name)
		denial.Advice, denial.Commands = "Save that HPA, delete it, and try again:", remove("hpa", found[1])
		denial.HPA = found[1]
	}
	if found := otherScaler.FindStringSubmatch(denial.Quote); found != nil {
		denial.Summary = refused + fmt.Sprintf("the ScaledObject %s claims the same workload or HPA.", found[1])
		denial.Advice, denial.Commands = "Only one of the two can stay. To keep this one:", remove("scaledobject", found[1])
	}
	if found := missingRequest.FindStringSubmatch(denial.Quote); found != nil && plainWord.MatchString(target.Kind+target.Name) {
		amount := map[string]string{"cpu": "100m", "memory": "128Mi"}[found[2]]
		denial.Summary = refused + fmt.Sprintf("the container %s has no %s request for its trigger to measure against.", found[1], found[2])
		denial.Advice = "Give it a request that suits it (this restarts its Pods), and try again:"
		denial.Commands = []string{fmt.Sprintf("%s set resources %s/%s -c %s --requests=%s=%s",
			kubectl, strings.ToLower(target.Kind), target.Name, found[1], found[2], amount)}
	}
	if found := unknownKind.FindStringSubmatch(denial.Quote); found != nil && found[1] != target.Kind {
		denial.Summary = refused + fmt.Sprintf("another autoscaler in this namespace targets the kind %s, which is not installed.", found[1])
		denial.Advice = "Find that autoscaler, fix or delete it, and try again:"
		denial.Commands = []string{
			fmt.Sprintf("%s get hpa,scaledobjects -o custom-columns=KIND:.kind,NAME:.metadata.name,TARGET:.spec.scaleTargetRef.kind | grep %s",
				kubectl, found[1]),
		}
	}
}
