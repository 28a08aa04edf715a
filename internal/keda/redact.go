package keda

import "regexp"

// SecretName matches the name of a setting that holds a credential.
const SecretName = `password|passwd|secret|token|credential|connection|dsn|(?:api|access|private|auth|account|shared|license)_?key`

// Redacted takes a credential's place.
const Redacted = "REDACTED"

var (
	userInURL = regexp.MustCompile(`://\S*@`)
	// badURL is Go's complaint about a URL, which quotes whichever part it has stumbled over.
	badURL = regexp.MustCompile(`parse \\?"[^"]*@.*`)
	// userInQuotes can hold spaces.
	userInQuotes = regexp.MustCompile(`("\w+://)[^"]*@`)
	// userInDSN is "user:password@tcp(host)" and "user:password@host".
	userInDSN  = regexp.MustCompile(`[\w.%-]+:[^\s/"']\S*@`)
	queryOfURL = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
	scheme     = regexp.MustCompile(`(?i)\b(bearer|basic)\s+[\w~+/.=-]{8,}`)
	// setting is key=value, key:value and "key": "value". A colon and a space alone are how Go joins its errors.
	setting = regexp.MustCompile(`(?i)((?:` + SecretName +
		`|pwd|sig|signature)\w*(?:\s*=\s*|\\?["']\s*:\s*|:))(\\?"[^"]*"|'[^']*'|[^\s;,&"']+)`)
	opaque = regexp.MustCompile(`eyJ[\w-]+\.[\w.-]+|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\b(?:gh[pousr]_|github_pat_|xox[a-z]-)[\w-]+|[A-Za-z0-9+]{32,}=*`)
	// sourcePort differs with each try, and would make one error look like many.
	sourcePort = regexp.MustCompile(`:\d+->`)
)

// RedactURLs removes the user and the password from URLs.
func RedactURLs(text string) string { return userInURL.ReplaceAllString(text, "://"+Redacted+"@") }

// Redact removes what looks like a credential from an error. Scalers quote their URLs and connection strings.
func Redact(text string) string {
	text = badURL.ReplaceAllString(text, "parse "+Redacted+": the URL, which holds a user, is not valid")
	text = userInQuotes.ReplaceAllString(text, "${1}"+Redacted+"@")
	text = userInDSN.ReplaceAllString(RedactURLs(text), Redacted+"@")
	text = queryOfURL.ReplaceAllString(text, "$1?"+Redacted)
	text = scheme.ReplaceAllString(text, "$1 "+Redacted)
	text = setting.ReplaceAllString(text, "${1}"+Redacted)
	return sourcePort.ReplaceAllString(opaque.ReplaceAllString(text, Redacted), "->")
}
