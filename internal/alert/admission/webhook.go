// Package admission serves the validating webhook. It answers from the caches, and never stands in the way of an emergency.
package admission

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

const (
	// maxReview holds two versions of the largest object that the API server takes.
	maxReview = 7 << 20
	// validatorsWithin leaves most of the webhook's time-out unused, and covers both versions of an update.
	validatorsWithin = 2 * time.Second
)

// Validators gives the findings of outside checks.
type Validators interface {
	Judge(ctx context.Context, scaler *keda.Scaler, whole []byte) rules.Report
}

// Webhook is an http.Handler for AdmissionReviews.
type Webhook struct {
	Cluster    *fleet.Cluster
	Validators Validators
	Config     *config.Live
	Announcer  *outbox.Announcer
	Log        *slog.Logger
}

func (h *Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReview)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "this is not an AdmissionReview of at most 7 MiB", http.StatusBadRequest)
		return
	}
	response, err := h.review(r.Context(), review.Request)
	if err != nil {
		h.Log.WarnContext(r.Context(), "admitted what cannot be read", "namespace", review.Request.Namespace,
			"name", review.Request.Name, "error", err)
	}
	response.UID, response.Allowed = review.Request.UID, response.Result == nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response}) // the API server has given up
}

// outline holds the fields, common to all kinds, that decide whether a write needs checking.
type outline struct {
	Metadata metav1.ObjectMeta
	Spec     json.RawMessage
}

func (h *Webhook) review(ctx context.Context, request *admissionv1.AdmissionRequest) (response admissionv1.AdmissionResponse, err error) {
	updating := request.Operation == admissionv1.Update
	if !updating && request.Operation != admissionv1.Create || request.SubResource != "" || !h.Cluster.Inventory.Watches(request.Namespace) {
		return response, nil
	}
	var now, was outline
	err = json.Unmarshal(request.Object.Raw, &now)
	if err == nil && updating {
		err = json.Unmarshal(request.OldObject.Raw, &was)
	}
	if err != nil || now.Metadata.DeletionTimestamp != nil || updating && jsonpatch.Equal(now.Spec, was.Spec) {
		return response, err
	}

	ctx, cancel := context.WithTimeout(ctx, validatorsWithin)
	defer cancel()
	settings := h.Config.Current()
	report, err := h.judge(ctx, request.Kind.Kind, request.Object.Raw, settings)
	earlier := sync.OnceValue(func() (report rules.Report) {
		if updating {
			report, _ = h.judge(ctx, request.Kind.Kind, request.OldObject.Raw, settings) // what cannot be read had no findings
		}
		return report
	})

	var denied []rules.Finding
	// An object's annotation mutes nothing here, so Ignored does not count.
	for _, finding := range report.Configured(settings.Alerts.Rules).Findings {
		rule := rules.Named(finding.Rule)
		switch mode := settings.Admission.ModeFor(request.Namespace, finding.Rule, finding.Severity == config.Info || rule.Advisory); {
		case mode == config.Off, settings.Alerts.Rules[config.RuleName(finding.Rule)].Off():
		case mode == config.Deny && rule.Needs != rules.WholePicture && introduces(finding, earlier()):
			denied = append(denied, finding)
		default:
			response.Warnings = append(response.Warnings, "kedabot: "+words(finding))
		}
	}
	if len(denied) > 0 {
		response.Result = h.deny(request, now.Metadata, denied)
	}
	return response, err
}

func (h *Webhook) judge(ctx context.Context, kind string, whole []byte, settings *config.File) (rules.Report, error) {
	switch {
	case kind == keda.KindHPA:
		var hpa autoscalingv2.HorizontalPodAutoscaler
		if err := json.Unmarshal(whole, &hpa); err != nil {
			return rules.Report{}, err
		}
		hpa.ManagedFields = nil // the reader is creating this HPA, so the finding need not say who did
		report := h.Cluster.Inspector.JudgeHPA(rules.SlimHPA(&hpa))
		for i := range report.Findings {
			if finding := &report.Findings[i]; finding.Rule == rules.HPAConflict {
				finding.Fix = fmt.Sprintf(`Leave the HPA out, and add its metrics to the triggers of the ScaledObject %s. Or delete that first. `+
					`To hand the HPA over, annotate the ScaledObject %s: "true" and name it there.`,
					finding.Object.Name, keda.TransferOwnership)
			}
		}
		return report, nil
	case slices.Contains(keda.Kinds(), kind):
		scaler := &keda.Scaler{}
		if err := json.Unmarshal(whole, scaler); err != nil {
			return rules.Report{}, err
		}
		return h.Cluster.Inspector.JudgeScaler(scaler, settings).With(h.Validators.Judge(ctx, scaler, whole)), nil
	}
	return rules.Report{}, nil
}

// introduces reports whether the earlier version is known not to have had the finding.
func introduces(finding rules.Finding, earlier rules.Report) bool {
	return !rules.Unsure(earlier.Undecided, finding.Rule) && !slices.ContainsFunc(earlier.Findings, func(f rules.Finding) bool {
		return f.Rule == finding.Rule && f.Object == finding.Object && f.Other == finding.Other
	})
}

// words returns one line, since the API server drops a warning that has a control character.
func words(finding rules.Finding) string {
	return strings.Join(strings.FieldsFunc(finding.Rule+": "+finding.Message+" "+finding.Fix,
		func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
}

func (h *Webhook) deny(request *admissionv1.AdmissionRequest, object metav1.ObjectMeta, findings []rules.Finding) *metav1.Status {
	if !ptr.Deref(request.DryRun, false) {
		// A generated name differs on each retry.
		ref := api.ObjectRef{
			Cluster: h.Cluster.ID, Kind: request.Kind.Kind, Namespace: request.Namespace, Name: cmp.Or(object.GenerateName, object.Name),
		}
		rejection := Rejection{User: request.UserInfo.Username, Verb: strings.ToLower(string(request.Operation)), Object: ref, Findings: findings}
		h.announce(rejection, h.Cluster.Inventory.AddressOf(request.Namespace, object))
	}
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i] = words(finding)
	}
	return &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: strings.Join(lines, "\n"),
	}
}
