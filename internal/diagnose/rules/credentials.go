package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

func (t *trigger) provider() string {
	if t.auth == nil || t.auth.Identity.Provider == "none" {
		return ""
	}
	return t.auth.Identity.Provider
}

// cloudCredentials gives the Pod identity of a cloud's scaler, and the settings of which it needs one otherwise.
func (t *trigger) cloudCredentials() (provider string, settings []string) {
	switch {
	case strings.HasPrefix(t.Type, "aws-") && t.value("identityOwner") != "operator":
		return "aws", []string{"awsAccessKeyID", "awsAccessKeyId", "awsRoleArn"}
	case strings.HasPrefix(t.Type, "gcp-") && t.value("identityOwner") != "operator" && t.value("credentialsFromEnvFile") == "":
		return "gcp", []string{"GoogleApplicationCredentials", "credentials"}
	}
	setting := map[string]string{
		"azure-queue": "connection", "azure-blob": "connection", "azure-servicebus": "connection", "azure-eventhub": "connection",
		"azure-monitor": "activeDirectoryClientPassword", "azure-app-insights": "activeDirectoryClientPassword",
		"azure-log-analytics": "clientSecret", "azure-data-explorer": "clientSecret", "azure-pipelines": "personalAccessToken",
	}[t.Type]
	if setting == "" {
		return "", nil
	}
	return "azure-workload", []string{setting}
}

// mode is one value of the setting that switches a scaler's credentials on, and the parameters of which it needs one.
type mode struct {
	name       string
	parameters []string
}

// modes is empty for a scaler that uses whatever credentials it is given.
func (t *trigger) modes() (keys []string, modes []mode) {
	switch t.Type {
	case "kafka", "apache-kafka":
		return []string{"sasl"}, []mode{{"plaintext", []string{"username"}}, {"scram_sha256", []string{"username"}},
			{"scram_sha512", []string{"username"}}}
	case "graphite":
		return []string{"authMode", "authModes"}, []mode{{"basic", []string{"username"}}}
	case "prometheus", "loki", "metrics-api", "arangodb", "predictkube", "pulsar":
		modes = []mode{{"bearer", []string{"bearerToken", "token"}}, {"basic", []string{"username"}}, {"custom", []string{"customAuthHeader"}}}
	default:
		return nil, nil
	}
	if t.Type != "pulsar" { // its tls setting does as well
		modes = append(modes, mode{"tls", []string{"cert"}})
	}
	if t.Type == "metrics-api" {
		return []string{"authMode", "authModes"}, append(modes, mode{"apiKey", []string{"apiKey"}})
	}
	return []string{"authModes", "authMode"}, modes
}

func credentialsMissing(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		provider, settings := t.cloudCredentials()
		cloud, _, _ := strings.Cut(provider, "-")
		switch successor := keda.ProviderSuccessor(t.provider()); {
		case t.settings == nil:
		case successor != "" && s.Files != nil: // field-invalid reports it, on the authentication
		case successor != "" && s.hasRemovalsOf("2.15"):
			return []Finding{problem("signs in through the Pod identity provider %s, which KEDA removed in 2.15.", t.provider()).
				fix("Move to the provider %s.", successor)}
		case provider != "" && !strings.HasPrefix(t.provider(), cloud) && !HasVariable(t.provider()) && !t.opaque && !t.mayHave(settings...):
			return []Finding{problem("has no credentials for its cloud%s, %s. KEDA does not fall back on its own identity.", t.gives(), cannotBuild).
				fix("Give it an authenticationRef whose podIdentity.provider is %s, or which has %s.", provider, t.keyParameters(settings))}
		case provider == "aws" && t.provider() == "" && !t.opaque && !t.mentions("awsRoleArn") &&
			!slices.Contains(t.parameters, "awsSecretAccessKey") && t.value("awsSecretAccessKeyFromEnv") == "":
			return []Finding{problem("has an access key's ID but no awsSecretAccessKey that KEDA reads, %s.", cannotBuild).
				fix("Give it as a parameter of its authentication, or as awsSecretAccessKeyFromEnv.")}
		}
		keys, modes := t.modes()
		for _, mode := range modes {
			chosen := slices.ContainsFunc(keys, func(key string) bool {
				return slices.Contains(strings.Split(strings.ReplaceAll(t.value(key), " ", ""), ","), mode.name)
			})
			if chosen && !t.mayHave(mode.parameters...) {
				faults = append(faults, problem("has the %s %s but no %s%s, %s.", keys[0], mode.name, mode.parameters[0], t.gives(), cannotBuild).
					fix("%s", t.howToGive(mode.parameters[0])))
			}
		}
		return faults
	})
}

func (t *trigger) keyParameters(settings []string) string {
	if strings.HasPrefix(t.Type, "aws-") {
		return "the parameters awsAccessKeyID and awsSecretAccessKey"
	}
	return "the parameter " + settings[0]
}

func (t *trigger) gives() string {
	if t.auth == nil {
		return ""
	}
	if t.provider() != "" {
		return " (its authentication has the provider " + t.provider() + ")"
	}
	return " (its authentication gives " + cmp.Or(strings.Join(t.parameters, ", "), "nothing") + ")"
}

func credentialsUnused(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		keys, modes := t.modes()
		for _, mode := range modes {
			i := slices.IndexFunc(mode.parameters, func(name string) bool { return slices.Contains(t.parameters, name) })
			if i >= 0 && !t.opaque && !t.mentions(keys...) && len(faults) == 0 {
				faults = append(faults, problem("is given %s, but has no %s, so it never sends it.", mode.parameters[i], keys[0]).
					fix("Set %s in its metadata, as in %[1]s: %s.", keys[0], mode.name))
			}
		}
		for _, key := range t.keys() {
			if t.settings.Has(key) && t.value(key) != "" && !t.settings.Has(key, keda.Setting.InMetadata) && !t.mayHave(key) && !t.copiesOver(key) {
				faults = append(faults, problem("has %s in its metadata, where KEDA does not read it.", key).fix("%s", t.howToGive(key)))
			}
		}
		readable := t.settings.Names(keda.Setting.InAuthentication)
		for _, parameter := range t.parameters {
			// An authentication may serve several scalers, so another scaler's parameter is not a mistake.
			if meant := spelling.Typo(parameter, readable); meant != "" && !keda.AnyTriggerHas(parameter) && !t.mentions(meant) {
				faults = append(faults, problem("is given the parameter %s, which it does not read.", parameter).fix("Did you mean %s?", meant))
			}
		}
		return faults
	})
}

var secretName = regexp.MustCompile(`(?i)(?:password|secret|secretAccessKey|token|apiKey|appKey|queryKey)$|^connection(?:String)?$`)

// secretExposed never quotes the value.
func secretExposed(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		for _, key := range t.keys() {
			if value := t.value(key); value != "" && !HasVariable(value) && (secretName.MatchString(key) || keda.HoldsPassword(value)) {
				faults = append(faults, problem("has a secret in %s, for anyone who can read the object or its manifest.", key).
					fix("Move it into a Secret behind a TriggerAuthentication, and change it."))
			}
		}
		return faults
	})
}
