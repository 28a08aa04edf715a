package keda

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"regexp"
)

// RawText is an error as KEDA, an HPA or the metrics adapter wrote it. Any part of it may be a secret, since scalers quote
// their addresses and whatever their sources answer. It does not print: Scaler.Cause says what it means.
type RawText string

// Reveal is for a caller who has read the text under their own rights. The linter keeps it to the terminal's why.
func (t RawText) Reveal() string { return string(t) }

var peer = regexp.MustCompile(`(?:://(?:[^/\s"]*@)?|lookup |dial tcp |->)([\w.-]+)`)

// Peer is the part that seems to name the host which failed, if any.
func (t RawText) Peer() RawText {
	if found := peer.FindStringSubmatch(string(t)); found != nil {
		return RawText(found[1])
	}
	return ""
}

// Digest tells two texts apart. It is too short to confirm a guess at a password.
func (t RawText) Digest() string {
	sum := sha256.Sum256([]byte(t))
	return fmt.Sprintf("%x", sum[:2])
}

// Format implements fmt.Formatter.
func (t RawText) Format(out fmt.State, _ rune) {
	_, _ = io.WriteString(out, "(withheld "+t.Digest()+")") // fmt writes to memory
}

// LogValue implements slog.LogValuer.
func (t RawText) LogValue() slog.Value { return slog.StringValue(fmt.Sprint(t)) }
