package keda

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// KEDA's CRDs admit values that its Go types cannot hold, and one object that fails to decode would fail every list that holds it.

var stringOrInteger = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d+`)

// UnmarshalJSON takes a number beyond 32 bits as the nearest that fits.
func (s *Spec) UnmarshalJSON(encoded []byte) error {
	type plain Spec
	if json.Unmarshal(encoded, (*plain)(s)) == nil {
		return nil
	}
	return json.Unmarshal(stringOrInteger.ReplaceAllFunc(encoded, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		nearest, _ := strconv.ParseInt(string(token), 10, 32) // out of range, it gives the bound
		return strconv.AppendInt(nil, nearest, 10)
	}), (*plain)(s))
}

// UnmarshalJSON takes a tolerance that it cannot read, such as 1e1.5, as not set.
func (c *HPAConfig) UnmarshalJSON(encoded []byte) error {
	var stored struct {
		Name     string `json:"name"`
		Behavior *struct {
			ScaleUp   *storedRules `json:"scaleUp"`
			ScaleDown *storedRules `json:"scaleDown"`
		} `json:"behavior"`
	}
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return err
	}
	*c = HPAConfig{Name: stored.Name}
	if behavior := stored.Behavior; behavior != nil {
		c.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: behavior.ScaleUp.read(), ScaleDown: behavior.ScaleDown.read()}
	}
	return nil
}

type storedRules struct {
	autoscalingv2.HPAScalingRules

	RawTolerance json.RawMessage `json:"tolerance"`
}

func (r *storedRules) read() *autoscalingv2.HPAScalingRules {
	if r == nil {
		return nil
	}
	rules := r.HPAScalingRules
	if tolerance, err := ParseQuantity(strings.Trim(string(r.RawTolerance), `"`)); err == nil {
		rules.Tolerance = &tolerance
	}
	return &rules
}
