package view

import (
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

// The block IDs of a form's fields.
const (
	FieldLength     = "for"
	FieldReason     = "reason"
	FieldTarget     = "target"
	FieldMode       = "mode"
	FieldCount      = "count"
	FieldMin        = "min"
	FieldMax        = "max"
	FieldAutoResume = "auto-resume"
)

func input(id, label, hint, initial string, most int) *slack.InputBlock {
	element := slack.NewPlainTextInputBlockElement(nil, id)
	element.InitialValue, element.MaxLength = initial, most
	return slack.NewInputBlock(id, plain(label, maxButtonLabel), plain(hint, maxText), element)
}

func lengthInput(initial string) *slack.InputBlock {
	return input(FieldLength, "For how long", "Like 30m, 4h, 2d or 1w.", initial, 50)
}

func form(title, submit, metadata string, intro mrkdwn, inputs ...slack.Block) slack.ModalViewRequest {
	const maxTitle = 24
	return slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain(title, maxTitle), Submit: plain(submit, maxTitle),
		Close: plain("Cancel", maxTitle), PrivateMetadata: metadata,
		Blocks: slack.Blocks{BlockSet: append([]slack.Block{section(markup(intro))}, inputs...)},
	}
}

// SilenceForm asks for how long and why to silence the alerts of one message.
func SilenceForm(alerts []*api.Alert, metadata string) slack.ModalViewRequest {
	subject := name(alerts[0].Spec.Object)
	if len(alerts) > 1 {
		subject += format(" and %s more", number(len(alerts)-1))
	}
	return form("Silence an alert", "Silence", metadata, format("Keep %s on %s out of Slack for a while.", code(alerts[0].Spec.Rule), subject),
		lengthInput("1d"), input(FieldReason, "Why", "Everyone in the channel will see this.", "", intent.MaxReason))
}

// ModePeak is the one choice of FieldMode that is not an api.Mode.
const ModePeak = "peak"

const maxOption = 75

func option(value, label string) *slack.OptionBlockObject {
	return slack.NewOptionBlockObject(value, plain(label, maxOption), nil)
}

// TargetOption is one suggestion. A name that is too long loses its middle, since names that are alike mostly differ at the end.
func TargetOption(object api.ObjectRef, withCluster bool) *slack.OptionBlockObject {
	label := object.Path()
	if withCluster {
		label = object.Cluster + ": " + label
	}
	if object.Kind == keda.ScaledJob {
		label += " (ScaledJob)"
	}
	if half := maxOption / 2; len(label) > maxOption {
		label = label[:half] + "…" + label[len(label)-half:]
	}
	return option(string(object.UID), label)
}

// FormOffer is what the pause form starts with.
type FormOffer struct {
	Mode   api.Mode
	Length time.Duration
	// Limits adds that mode, and its bounds.
	NeedsReason, Limits bool
}

// PauseForm asks for everything that the commands pause and limit take.
func PauseForm(metadata string, offer FormOffer) slack.ModalViewRequest {
	field := func(id, label string, element slack.BlockElement) *slack.InputBlock {
		return slack.NewInputBlock(id, plain(label, maxButtonLabel), nil, element)
	}
	target := slack.NewOptionsSelectBlockElement(slack.OptTypeExternal, plain("Type part of its name", maxOption), FieldTarget)
	target.MinQueryLength = new(0)
	modes := []*slack.OptionBlockObject{
		option(string(api.ModeCurrent), "Freeze it as it is now"), option(string(api.ModeReplicas), "Hold at a count"),
		option(ModePeak, "Hold at the last hour's peak"),
		option(string(api.ModeScaleIn), "Only stop scale-in"), option(string(api.ModeScaleOut), "Only stop scale-out"),
	}
	counts := []slack.Block{input(FieldCount, "Count", "Only to hold at a count. 0 stops the workload.", "", 10).WithOptional(true)}
	title, submit, initial := "Pause autoscaling", "Pause", modes[0]
	if offer.Limits {
		limit := option(string(api.ModeLimit), "Limit: keep autoscaling, within other bounds")
		modes = append(modes, limit)
		counts = append(counts,
			input(FieldMin, "Minimum", "Only for a limit. Leave it empty to keep the present one.", "", 10).WithOptional(true),
			input(FieldMax, "Maximum", "Only for a limit. Leave it empty to keep the present one.", "", 10).WithOptional(true))
		if offer.Mode == api.ModeLimit {
			title, submit, initial = "Limit autoscaling", "Limit", limit
		}
	}
	mode := slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, nil, FieldMode, modes...).WithInitialOption(initial)
	return form(title, submit, metadata, "The channel sees the change, and I remind you when the time is up.", slices.Concat(
		[]slack.Block{field(FieldTarget, "Autoscaler", target), field(FieldMode, "Mode", mode)}, counts, []slack.Block{
			lengthInput(scheduler.FormatDuration(offer.Length)),
			input(FieldReason, "Why", "Everyone in the channel will see this.", "", intent.MaxReason).WithOptional(!offer.NeedsReason),
			field(FieldAutoResume, "Afterwards",
				slack.NewCheckboxGroupsBlockElement(FieldAutoResume, option("yes", "Resume automatically"))).WithOptional(true),
		})...)
}

// ExtendForm asks by how much to extend the pauses of some objects.
func ExtendForm(objects []api.ObjectRef, metadata string) slack.ModalViewRequest {
	return form("Extend", "Extend", metadata, format("Keep the hold on %s for this long from now.", subjectOf(objects)),
		lengthInput("2h"))
}

// FormButton stands in for a form that a mention has asked for. Slack opens one only after a command or a click.
func FormButton(action Action) Message {
	message := headed("Name what to change, like `/keda pause checkout at 0 for 2h`, or fill in the form.")
	message.buttons(button{label: "Open the form", action: action, style: slack.StylePrimary})
	return message
}
