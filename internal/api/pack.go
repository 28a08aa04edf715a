package api

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// etcd stores 1.5 MiB at most. A batch repeats names, reasons and notes for every target, so it can pass that, and compresses well.
const (
	// packAbove leaves every Operation that fits with ease readable with kubectl.
	packAbove = 1 << 20
	// largestRequest leaves room for the results that are still to come.
	largestRequest = 5 << 18
	// largestUnpacked is far more than MaxTargets can fill.
	largestUnpacked = 64 << 20
)

// ErrTooLarge means that an Operation cannot be stored, even compressed.
var ErrTooLarge = errors.New("the request is too large to record")

// packed is what grows with a batch. A target lies beside its result, since gzip finds only repeats that are near.
// +kubebuilder:object:generate=false
type packed struct {
	Members []member `json:"members,omitempty"`
	Skipped []Skip   `json:"skipped,omitempty"`
	Edit    *Edit    `json:"edit,omitempty"`
}

// +kubebuilder:object:generate=false
type member struct {
	Target Target  `json:"target"`
	Result *Result `json:"result,omitempty"`
}

// MarshalJSON moves the bulk of a large Operation into spec.packed. UnmarshalJSON moves it back.
func (o *Operation) MarshalJSON() ([]byte, error) {
	type plain Operation
	data, err := json.Marshal((*plain)(o))
	if err != nil || len(data) <= packAbove {
		return data, err
	}
	content := packed{Skipped: o.Spec.Skipped, Edit: o.Spec.Edit, Members: make([]member, len(o.Spec.Targets))}
	for i, target := range o.Spec.Targets {
		content.Members[i].Target = target
	}
	for i := range o.Status.Results {
		content.Members[i].Result = &o.Status.Results[i]
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if err := errors.Join(json.NewEncoder(writer).Encode(content), writer.Close()); err != nil {
		return nil, fmt.Errorf("pack the record: %w", err)
	}
	small := plain(*o)
	small.Spec.Packed = compressed.Bytes()
	small.Spec.Targets, small.Spec.Skipped, small.Spec.Edit, small.Status.Results = nil, nil, nil, nil
	return json.Marshal(small)
}

func (o *Operation) unpack() error {
	if o.Spec.Packed == nil {
		return nil
	}
	var content packed
	reader, err := gzip.NewReader(bytes.NewReader(o.Spec.Packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(reader, largestUnpacked)).Decode(&content)
	}
	if err != nil {
		return fmt.Errorf("read spec.packed: %w", err)
	}
	o.Spec.Packed, o.Spec.Skipped, o.Spec.Edit = nil, content.Skipped, content.Edit
	for _, member := range content.Members {
		o.Spec.Targets = append(o.Spec.Targets, member.Target)
		if member.Result != nil {
			o.Status.Results = append(o.Status.Results, *member.Result)
		}
	}
	return nil
}

// Fit returns ErrTooLarge for a new Operation that cannot be stored.
func (o *Operation) Fit() error {
	data, err := o.MarshalJSON()
	if err == nil && len(data) > largestRequest {
		return ErrTooLarge
	}
	return err
}

// Clip shortens text from elsewhere to a number of characters, so that a record stays within its size.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
