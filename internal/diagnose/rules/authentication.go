package rules

import (
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

func authUnknown(s *Snapshot) bool {
	return slices.ContainsFunc(s.Scaler.Spec.Triggers, func(t keda.Trigger) bool {
		return t.Authentication.Name != "" && s.Authentications[t.Authentication.Defaulted()].Presence == Unknown
	})
}

func authMissing(s *Snapshot) []Finding {
	var found []Finding
	for i, trigger := range s.Scaler.Spec.Triggers {
		ref := trigger.Authentication.Defaulted()
		if s.Authentications[ref].Presence != Absent {
			continue
		}
		other, where := keda.AuthRef{Kind: keda.TriggerAuthentication, Name: ref.Name}, ""
		if ref == other {
			other.Kind, where = keda.ClusterTriggerAuthentication, " in the namespace "+s.Scaler.Namespace
		}
		finding := problem("%s needs the %s %s, which does not exist%s, so it has no credentials.", label(i, trigger), ref.Kind, ref.Name, where).
			fix("Create it, or correct authenticationRef.")
		if s.Authentications[other].Presence == Present {
			finding = finding.fix("There is a %s of that name: set authenticationRef.kind to it.", other.Kind)
		}
		found = append(found, finding)
	}
	return found
}

// FindAuthentications fills in Authentications, for both kinds of each name that a trigger refers to.
func (s *Snapshot) FindAuthentications(find func(keda.AuthRef) Authentication) {
	for _, trigger := range s.Scaler.Spec.Triggers {
		if trigger.Authentication.Name == "" {
			continue
		}
		if s.Authentications == nil {
			s.Authentications = map[keda.AuthRef]Authentication{}
		}
		for _, kind := range keda.AuthenticationKinds() {
			ref := keda.AuthRef{Kind: kind, Name: trigger.Authentication.Name}
			s.Authentications[ref] = find(ref)
		}
	}
}

// secretMissing goes only by the Secrets that are among the files. Most are not.
func secretMissing(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		if t.auth == nil {
			return nil
		}
		for _, wanted := range t.auth.Secrets {
			if fault := s.secretFault(t.Authentication.Defaulted(), wanted); fault.Message != "" {
				faults = append(faults, fault)
			}
		}
		return faults
	})
}

func (s *Snapshot) secretFault(ref keda.AuthRef, wanted keda.Parameter) Finding {
	clusterWide, known := ref.Kind == keda.ClusterTriggerAuthentication, s.Files.Secrets[wanted.Name]
	readable := slices.DeleteFunc(slices.Clone(known), func(secret Secret) bool {
		return clusterWide && !s.hostsKEDA(secret.Namespace) || !clusterWide && secret.Namespace != s.Scaler.Namespace
	})
	beside := slices.ContainsFunc(known, func(secret Secret) bool { return secret.Namespace == s.Scaler.Namespace })
	switch {
	case clusterWide && len(readable) == 0 && beside:
		return problem("uses the %s %s, which reads Secrets from KEDA's own namespace, but the Secret %s is in %s.",
			ref.Kind, ref.Name, wanted.Name, s.Scaler.Namespace).fix("Move the Secret to KEDA's namespace, or use a TriggerAuthentication.")
	case len(readable) != 1 || !readable[0].Together || len(readable[0].Keys) == 0 || slices.Contains(readable[0].Keys, wanted.Key):
		return Finding{}
	}
	fault := problem("gets %s from the key %s of the Secret %s, which has no such key, so it stays empty.", wanted.Parameter, wanted.Key,
		wanted.Name)
	if meant := spelling.Typo(wanted.Key, readable[0].Keys); meant != "" {
		return fault.fix("Did you mean %s?", meant)
	}
	return fault.fix("Add it, or use one of: %s.", strings.Join(readable[0].Keys, ", "))
}
