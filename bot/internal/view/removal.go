package view

import (
	"strings"
	"unicode/utf8"

	"github.com/kedabot/kedabot/internal/api"
)

// ConfirmRemoval asks before an HPA is removed. remaining are the other autoscalers that the workload would still have.
func ConfirmRemoval(op *api.Operation, remaining []api.ObjectRef) Message {
	edit := op.Spec.Edit
	message := headed(format("✋ *Please confirm* removing the %s. Nothing has changed yet.", name(*edit.HPA)))
	outcome := format("%s will then be the only autoscaler of its workload.", name(edit.Scope.Ref()))
	if len(remaining) > 0 {
		names := make([]mrkdwn, len(remaining))
		for i, rival := range remaining {
			names[i] = name(rival)
		}
		outcome = format("%s will *still share* its workload with %s.", name(edit.Scope.Ref()), join(", ", names...))
	}
	message.say(outcome + " I will save the HPA's manifest in the channel first. If Git or Helm made the HPA, remove it there too, or " +
		"it will come back.")
	message.buttons(confirmButton("Remove it", op), cancelButton(op))
	return message
}

// SavedManifest shows a manifest whole, or reports that it cannot.
func SavedManifest(op *api.Operation, manifest string) (Message, bool) {
	message := headed(format("💾 %s is removing the %s. To restore it, `kubectl apply` this:",
		mention(op.Spec.By.User), name(*op.Spec.Edit.HPA)))
	fits := func(text string) bool { return utf8.RuneCountInString(string(preformatted(text))) <= maxText }
	var block string
	for line := range strings.Lines(manifest) {
		if !fits(line) {
			return message, false
		}
		if !fits(block + line) {
			message.say(preformatted(strings.TrimSuffix(block, "\n")))
			block = ""
		}
		block += line
	}
	message.say(preformatted(block))
	message.whole = true
	return message, message.length() <= maxMessage
}
