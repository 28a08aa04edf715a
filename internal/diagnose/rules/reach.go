package rules

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
)

// The checks here find what a trigger cannot get at, or cannot make use of.

var (
	addressKey = regexp.MustCompile(`(?i)address|^host|[^v]host|url|uri$|endpoint|server|connection`)
	loopback   = regexp.MustCompile(`(?i)(?:^|//|[@=,(\s])(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?:[:/,;)\s]|$)`)
)

// addressLocal is for files, since a KEDA on a developer's machine does reach localhost.
func addressLocal(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		for _, key := range t.keys() {
			if host := loopback.FindStringSubmatch(t.value(key)); host != nil && addressKey.MatchString(key) {
				faults = append(faults, problem("has %s in %s. KEDA's operator makes the request, so that is its own Pod.", host[1], key).
					fix("Give the address of a Service, as in NAME.NAMESPACE.svc."))
			}
		}
		return faults
	})
}

// lacksTemplate reports whether its workload is known to have no Pod template where KEDA looks for one.
func (s *Snapshot) lacksTemplate() bool {
	if kind := keda.ProperKind(s.Scaler.Target().Kind); kind == "Deployment" || kind == "StatefulSet" {
		return false
	}
	return s.Files != nil && s.Files.NoTemplate || s.Workload != nil && len(s.Workload.Containers) == 0
}

func templateMissing(s *Snapshot) []Finding {
	if !s.lacksTemplate() {
		return nil
	}
	const instead = "Put it into a Secret behind a TriggerAuthentication, or into the trigger's metadata."
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		for _, wanted := range t.variables() {
			named := "a variable"
			if usualVariable.MatchString(wanted.Name) {
				named = "the variable " + wanted.Name
			}
			faults = append(faults, problem("takes %s from %s, but %s has no Pod template of its own, so it stays empty.",
				wanted.Parameter, named, s.Scaler.Target()).fix(instead))
		}
		if t.provider() == "aws-eks" && t.value("identityOwner") != "operator" || t.provider() == "aws" && t.auth.Identity.Owner == "workload" {
			faults = append(faults, problem("signs in with the workload's identity, but %s has no Pod template of its own, so KEDA finds "+
				"no ServiceAccount and no role.", s.Scaler.Target()).fix("Use the provider aws with a roleArn."))
		}
		return faults
	})
}

var (
	whoParameter    = regexp.MustCompile(`(?i)user(?:name)?$|id$|host$`)
	secretParameter = regexp.MustCompile(`(?i)password|secret|token`)
)

func secretUndivided(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		if t.auth == nil {
			return nil
		}
		for _, store := range []keda.Vault{t.auth.AWS, t.auth.Azure, t.auth.GCP} {
			hasKeys := len(t.auth.AWS.Secrets) > 0 && len(store.Secrets) > 0 && store.Secrets[0] == t.auth.AWS.Secrets[0]
			whole := map[string][]string{}
			for _, given := range store.Secrets {
				name, inBundle := cmp.Or(given.Name, given.ID)+given.VersionID, slices.Contains([]string{"ca", "cert", "key"}, given.Parameter)
				if given.SecretKey == "" && name != "" && !inBundle && !slices.Contains(whole[name], given.Parameter) {
					whole[name] = append(whole[name], given.Parameter)
				}
			}
			for _, name := range slices.Sorted(maps.Keys(whole)) {
				parameters := whole[name]
				fault := problem("gets %s from one secret with no key, so each is given the whole of it.", strings.Join(parameters, " and "))
				switch {
				case len(parameters) < 2:
				case hasKeys:
					faults = append(faults, fault.fix("Give each its secretKey."))
				// Elsewhere a secret is one value, which two parameters may rightly share.
				case slices.ContainsFunc(parameters, whoParameter.MatchString) && slices.ContainsFunc(parameters, secretParameter.MatchString):
					faults = append(faults, fault.fix("Keep each in a secret of its own."))
				}
			}
		}
		return faults
	})
}

// abovePartitions is silent if any trigger can ask for more.
func abovePartitions(s *Snapshot) []Finding {
	most := 0
	for _, t := range s.Scaler.Spec.Triggers {
		if !strings.HasSuffix(t.Type, "kafka") || t.MetricType == "Value" || strings.EqualFold(t.Metadata["allowIdleConsumers"], "true") ||
			HasVariable(t.Metadata["allowIdleConsumers"]) {
			return nil
		}
		total := 0
		for topic := range strings.SplitSeq(t.Metadata["topic"], ",") {
			partitions := s.Files.Partitions[strings.TrimSpace(topic)]
			if total += partitions; partitions == 0 {
				return nil
			}
		}
		most = max(most, total)
	}
	if s.Scaler.HasFormula() || most == 0 || s.Scaler.Spec.MaxReplicaCount == nil || int(s.Scaler.Max()) <= max(most, int(s.Scaler.Min())) {
		return nil
	}
	return []Finding{problem("Its topic has %d partitions, and the scaler never asks for more Pods than that, so it never reaches "+
		"its maxReplicaCount of %d.", most, s.Scaler.Max()).fix("Add partitions, or lower maxReplicaCount.")}
}

func thresholdUnused(s *Snapshot) []Finding {
	if s.Scaler.HasFormula() || s.Scaler.Floor() != 0 || s.Scaler.Max() != 1 {
		return nil
	}
	return s.eachTrigger(func(t *trigger) []Finding {
		key, value := t.Threshold()
		activates := slices.ContainsFunc(t.keys(), func(key string) bool { return strings.HasPrefix(key, "activation") })
		if target, _ := strconv.ParseFloat(strings.TrimSpace(value), 64); target <= 1 || activates || t.IsResource() {
			return nil
		}
		return []Finding{problem("has a %s of %s that does nothing between 0 and 1 replicas: any load above zero starts the Pod.", key, value).
			fix("To start only above some load, set its activation threshold.")}
	})
}

func referenceRenamed(s *Snapshot) (found []Finding) {
	for _, renamed := range s.Files.Renamed {
		found = append(found, problem("It needs the %s %s, which kustomize renames to %s without changing KEDA's reference to it.",
			renamed.Kind, renamed.From, renamed.To).
			fix("Add a nameReference for %s under the kustomization's configurations, or patch it.", renamed.Field))
	}
	return found
}
