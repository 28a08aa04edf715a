package api

import "regexp"

// earlierQuote is how releases up to d4c869b ended a finding with KEDA's, an HPA's or admission's own words.
var earlierQuote = regexp.MustCompile(`(?s)\. (?:KEDA's latest error|KEDA says|The HPA says|It said): .*`)

// WithoutEarlierQuote cuts from a stored finding what an earlier release quoted, which may hold a secret.
func WithoutEarlierQuote(finding string) string { return earlierQuote.ReplaceAllString(finding, ".") }

// ShownDetail is its Detail, fit to be shown.
func (n *Note) ShownDetail() string {
	if n.OfAlert() {
		return WithoutEarlierQuote(n.Detail)
	}
	return n.Detail
}
