package keda

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Private is the values that may be secrets in one object: those of its triggers' metadata and of its containers' environment.
// Admission sees them, and may quote any. The zero value is for an object that could not be read, and lets no text pass.
type Private struct {
	known  bool
	values []string
	// public are names that every message about the object shows anyway.
	public []string
}

// PrivateOf reads the whole JSON of a ScaledObject or ScaledJob.
func PrivateOf(whole []byte) Private {
	var object struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			ScaleTargetRef ScaleTarget
			Triggers       []Trigger
			JobTargetRef   struct{ Template struct{ Spec podEnv } }
		}
	}
	if json.Unmarshal(whole, &object) != nil {
		return Private{}
	}
	private := object.Spec.JobTargetRef.Template.Spec.private(object.Metadata.Namespace, object.Metadata.Name, object.Spec.ScaleTargetRef.Name)
	for _, trigger := range object.Spec.Triggers {
		private.public = append(private.public, trigger.Type, trigger.Name)
		if _, target := trigger.Threshold(); isNumber(target) {
			private.public = append(private.public, target)
		}
		for _, value := range trigger.Metadata {
			private.values = append(private.values, value)
		}
	}
	return private
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// PrivateOfWorkload reads a workload's Pod template.
func PrivateOfWorkload(workload metav1.Object, pod *corev1.PodSpec) Private {
	var env podEnv
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		env.Containers = append(env.Containers, containerEnv{container.Name, container.Env})
	}
	return env.private(workload.GetNamespace(), workload.GetName())
}

// podEnv leaves out the rest of a Pod's spec, which in a ScaledJob may not decode.
type podEnv struct{ InitContainers, Containers []containerEnv }

type containerEnv struct {
	Name string
	Env  []corev1.EnvVar
}

func (p podEnv) private(names ...string) Private {
	private := Private{known: true, public: append(names, "true", "false")}
	for _, container := range slices.Concat(p.InitContainers, p.Containers) {
		private.public = append(private.public, container.Name)
		for _, variable := range container.Env {
			private.values = append(private.values, variable.Value)
		}
	}
	return private
}

const (
	unchecked = "I leave the reason for the refusal out, since I cannot check it for secrets; kubectl shows it"
	// shortestSecret spares the small numbers and words of a refusal.
	shortestSecret = 4
	// telltale is how much of a value, from anywhere in it, is no coincidence.
	telltale = 12
)

var (
	word = regexp.MustCompile(`[\pL\pN]+`)
	// plainWord is as likely to be a refusal's own, such as "namespace", as a part of a value.
	plainWord = regexp.MustCompile(`^[A-Z]?[a-z]+$`)
	// assigned is a password in a URL, or what follows a key in a query or a connection string.
	assigned = regexp.MustCompile(`:([^:/@\s][^@\s]*)@|=([^&;,\s"']+)`)
)

// Hide puts "…" in the place of each value, whether the text has it whole, escaped, cut short or in parts.
func (p Private) Hide(text string) string {
	if !p.known {
		return unchecked
	}
	hidden := make([]bool, len(text))
	hide := func(from, to int) {
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	short, stretches := p.parts()
	for i := range len(text) {
		for length := shortestSecret; length <= min(telltale, len(text)-i); length++ {
			if part := text[i : i+length]; stretches[part] || short[part] && !insideWord(text, i) && !insideWord(text, i+length) {
				hide(i, i+length)
			}
		}
	}
	var shown strings.Builder
	for i, letter := range text {
		switch {
		case !hidden[i]:
			shown.WriteRune(letter)
		case i == 0 || !hidden[i-1]:
			shown.WriteString("…")
		}
	}
	return shown.String()
}

// parts gives what to look for: whole values and pieces that are short, and each telltale stretch of the others.
func (p Private) parts() (short, stretches map[string]bool) {
	short, stretches = map[string]bool{}, map[string]bool{}
	add := func(part string) {
		if len(part) < telltale {
			short[part] = true
		}
		for i := 0; i+telltale <= len(part); i++ {
			stretches[part[i:i+telltale]] = true
		}
	}
	for _, value := range p.values {
		value = strings.TrimSpace(value)
		asJSON, _ := json.Marshal(value)        // a string always encodes
		unescaped, _ := url.PathUnescape(value) // it is empty if the value is not escaped properly
		for _, form := range []string{value, unescaped, url.QueryEscape(value), unquote(strconv.Quote(value)), unquote(string(asJSON))} {
			add(form)
		}
		for _, found := range assigned.FindAllStringSubmatch(value+" "+unescaped, -1) {
			add(found[1] + found[2])
		}
		for _, piece := range word.FindAllString(value, -1) {
			if !plainWord.MatchString(piece) {
				add(piece)
			}
		}
	}
	for _, name := range p.public {
		delete(short, name)
		for i := 0; i+telltale <= len(name); i++ {
			delete(stretches, name[i:i+telltale])
		}
	}
	return short, stretches
}

func unquote(quoted string) string { return quoted[1 : len(quoted)-1] }

// insideWord reports whether there is a letter on both sides of an offset.
func insideWord(text string, at int) bool {
	isLetter := func(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }
	return at > 0 && at < len(text) && isLetter(text[at-1]) && isLetter(text[at])
}

// HideIn gives an error whose message has passed through Hide.
func (p Private) HideIn(err error) error { return hiddenError{p.Hide(err.Error()), err} }

type hiddenError struct {
	message string
	cause   error
}

func (e hiddenError) Error() string { return e.message }
func (e hiddenError) Unwrap() error { return e.cause }
