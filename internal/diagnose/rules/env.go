package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
)

// anyVariable stands in Container.Env for an envFrom, whose names are not known.
const anyVariable = "*"

func envOf(names []string, more bool) string {
	if more {
		names = append(names, anyVariable)
	}
	return strings.Join(names, " ")
}

func (c Container) sets(variable string) bool {
	return slices.Contains(strings.Fields(c.Env), variable)
}

// envContainers are those from which KEDA can read variables. It never reads an init container's.
func (s *Snapshot) envContainers() (containers []Container) {
	if job := s.Scaler.Spec.Job; job != nil {
		for _, c := range job.Template.Spec.Containers {
			var names []string
			for _, variable := range c.Env {
				names = append(names, variable.Name)
			}
			containers = append(containers, Container{Name: c.Name, Env: envOf(names, len(c.EnvFrom) > 0)})
		}
	} else if s.Workload != nil {
		containers = slices.DeleteFunc(slices.Clone(s.Workload.Containers), func(c Container) bool { return c.Sidecar })
	}
	return containers
}

func envMissing(s *Snapshot) []Finding {
	containers, source := s.envContainers(), cmp.Or(s.Scaler.Spec.ScaleTargetRef.EnvSource, s.Scaler.Spec.EnvSource)
	if len(containers) == 0 || slices.ContainsFunc(containers, func(c Container) bool { return HasVariable(c.Name + c.Env) }) {
		return nil
	}
	named := func(name string) int {
		return slices.IndexFunc(containers, func(c Container) bool { return c.Name == name || name == "" })
	}
	if named(source) < 0 {
		return []Finding{problem("envSourceContainerName is %s, but there is no such container, so KEDA can build none of its scalers.", source).
			fix("Name a container of the Pod template, such as %s.", containers[0].Name)}
	}
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		look := func(setting, variable, container, field string) {
			if s.Files != nil && HasVariable(variable) {
				return
			}
			if variable != "" && !keda.NamesVariable(variable) {
				faults = append(faults, problem("has a value in %s, where the name of a variable belongs, so it stays empty.", setting).
					fix("Put the value into a variable of the container, and give its name."))
			} else if at := named(container); at >= 0 && variable != "" && !containers[at].sets(variable) {
				faults = append(faults, envFault(setting, variable, field, containers[at], containers)...)
			}
		}
		for _, wanted := range t.variables() {
			if strings.HasPrefix(wanted.Parameter, "the parameter") {
				look(wanted.Parameter, wanted.Name, wanted.Container, "containerName in the authentication")
			} else {
				look(wanted.Parameter, wanted.Name, source, "envSourceContainerName")
			}
		}
		return faults
	})
}

// reads reports whether its scaler takes a setting from a variable.
func (t *trigger) reads(name string) bool {
	return t.settings.Has(name, keda.Setting.InEnv) || strings.HasPrefix(t.Type, "aws-") && strings.HasPrefix(name, "aws") &&
		t.provider() == ""
}

// variables lists those that it depends on. Each Parameter is worded for a sentence.
func (t *trigger) variables() (wanted []keda.Parameter) {
	for _, key := range t.keys() {
		// A variable that is not there does no harm if the setting has another source.
		name, fromEnv := strings.CutSuffix(key, "FromEnv")
		if fromEnv && t.value(key) != "" && t.reads(name) && t.value(name) == "" && !t.opaque && !slices.Contains(t.parameters, name) {
			wanted = append(wanted, keda.Parameter{Parameter: key, Name: t.value(key)})
		}
	}
	if t.auth == nil {
		return wanted
	}
	for _, given := range t.auth.Env {
		given.Parameter = "the parameter " + given.Parameter
		wanted = append(wanted, given)
	}
	return wanted
}

// usualVariable is a name like TOKEN or DB_PASSWORD. Any other may be the password itself, put there by mistake.
var usualVariable = regexp.MustCompile(`^(?:[A-Z]+|[A-Z][A-Z0-9]*(?:_+[A-Z0-9]+)+)$`)

func envFault(setting, variable, field string, read Container, all []Container) []Finding {
	other, named := slices.IndexFunc(all, func(c Container) bool { return c.sets(variable) }), "a variable"
	if other >= 0 || usualVariable.MatchString(variable) {
		named = "the variable " + variable
	}
	fault := problem("takes %s from %s, which the container %s does not have, so it stays empty.", setting, named, read.Name)
	switch {
	case read.sets(anyVariable):
		return nil
	case other >= 0:
		return []Finding{fault.fix("It is in the container %s: set %s to that.", all[other].Name, field)}
	}
	return []Finding{fault.fix("Give the name of a variable in that container's env. KEDA does not see those that are injected later.")}
}
