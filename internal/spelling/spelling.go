// Package spelling finds what a mistyped word was meant to be.
package spelling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Near returns the candidates that word could be a typo or a fragment of, the closest first.
func Near(word string, candidates []string) []string {
	word = strings.ToLower(word)
	allowed := 1
	if len(word) > 3 {
		allowed = 2
	}
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if _, seen := distances[candidate]; seen {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		if swapped(word, lower) {
			distance = 1
		}
		distances[candidate] = distance
		if distance <= allowed || len(word) >= 3 && strings.Contains(lower, word) {
			near = append(near, candidate)
		}
	}
	slices.SortFunc(near, func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return near
}

// swapped reports whether two neighbouring letters changed places: one typo, though it counts as two edits.
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Typo returns the candidate that word is almost certainly a typo of, or nothing. It is stricter than Near.
func Typo(word string, candidates []string) (meant string) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	word, best := plain.Replace(strings.ToLower(word)), 0
	switch {
	case len(word) > 100:
		return ""
	case len(word) >= 9:
		best = 2
	case len(word) >= 4:
		best = 1
	}
	for _, candidate := range candidates {
		other := plain.Replace(strings.ToLower(candidate))
		if max(len(word)-len(other), len(other)-len(word)) > best {
			continue
		}
		distance := levenshtein.ComputeDistance(word, other)
		if swapped(word, other) {
			distance = 1
		}
		if distance < best || distance == best && meant == "" {
			meant, best = candidate, distance
		}
	}
	return meant
}
