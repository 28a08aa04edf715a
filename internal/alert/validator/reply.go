package validator

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kedabot/kedabot/internal/alert/validator/wire"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

const maxFindings = 20

// The kinds of failure, beside not being reached.
var (
	errSpec     = errors.New("its spec is not valid")
	errToken    = errors.New("its token cannot be read")
	errSlow     = errors.New("it gave no answer")
	errNonsense = errors.New("its answer is not valid")
)

// reasonFor is the reason of the Ready condition.
func reasonFor(err error) string {
	for reason, kind := range map[string]error{"InvalidSpec": errSpec, "TokenUnreadable": errToken,
		"TimedOut": errSlow, "InvalidReply": errNonsense} {
		if errors.Is(err, kind) {
			return reason
		}
	}
	return "CallFailed"
}

func checkReply(response *wire.ValidateResponse) error {
	switch {
	case response.GetApiVersion() != wire.Version:
		return fmt.Errorf("%w: its apiVersion must be %s", errNonsense, wire.Version)
	case len(response.GetFindings()) > maxFindings:
		return fmt.Errorf("%w: it has more than %d findings", errNonsense, maxFindings)
	}
	for _, finding := range response.GetFindings() {
		if !config.RuleName("v/"+finding.GetRule()).Outside() || config.Severity(finding.GetSeverity()).Rank() < 0 ||
			strings.TrimSpace(finding.GetMessage()) == "" {
			return fmt.Errorf("%w: each finding needs a rule like owner-missing, a severity of info, warning or critical, and a message",
				errNonsense)
		}
	}
	return nil
}

// findingsOf merges a validator's results into one finding per rule. It redacts values that were sent to the validator.
func findingsOf(validator string, scaler *keda.Scaler, request *wire.ValidateRequest, said []*wire.Finding) []rules.Finding {
	if len(said) == 0 {
		return nil
	}
	sent, _ := request.GetObject().MarshalJSON() // if this fails, all text is redacted
	private := keda.PrivateOf(sent)
	var findings []rules.Finding
	for _, one := range said {
		rule, severity := validator+"/"+one.GetRule(), config.Severity(one.GetSeverity())
		i := slices.IndexFunc(findings, func(f rules.Finding) bool { return f.Rule == rule })
		if i < 0 {
			object := rules.Object{Kind: scaler.Kind, Namespace: scaler.Namespace, Name: scaler.Name, UID: scaler.UID}
			i, findings = len(findings), append(findings, rules.Finding{Rule: rule, Object: object, Ignored: rules.Ignores(scaler, rule)})
		}
		finding := &findings[i]
		finding.Message = oneLine(finding.Message + " " + private.Hide(one.GetMessage()))
		finding.Fix = oneLine(finding.Fix + " " + private.Hide(one.GetFix()))
		if severity.Rank() > finding.Severity.Rank() {
			finding.Severity = severity
		}
	}
	return findings
}

// oneLine removes control characters, for terminals and logs, and shortens long text, for the records.
func oneLine(text string) string {
	const most = 1000
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " "))
	if len(line) > most {
		return string(line[:most]) + "…"
	}
	return string(line)
}
