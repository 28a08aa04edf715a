package keda

import (
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

var vastExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{2}`)

// ParseQuantity refuses what the library would take minutes over, such as 1e-999999999.
func ParseQuantity(text string) (resource.Quantity, error) {
	const longest = 100
	if len(text) > longest || vastExponent.MatchString(text) {
		return resource.Quantity{}, resource.ErrFormatWrong
	}
	return resource.ParseQuantity(text)
}
