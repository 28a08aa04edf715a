package keda_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestAStoredToleranceIsReadOrLeftOut(t *testing.T) {
	for stored, want := range map[string]string{
		`"0.02"`: `,"tolerance":"20m"`, `"20m"`: `,"tolerance":"20m"`, `1`: `,"tolerance":"1"`,
		`null`: "", `"1e1.5"`: "", `"1e-999999999"`: "",
	} {
		var config keda.HPAConfig
		require.NoError(t, json.Unmarshal([]byte(`{"name":"own","behavior":{"scaleUp":{"selectPolicy":"Max","tolerance":`+stored+`}}}`),
			&config), stored)
		again, err := json.Marshal(config)
		require.NoError(t, err)
		assert.JSONEq(t, `{"name":"own","behavior":{"scaleUp":{"selectPolicy":"Max"`+want+`}}}`, string(again), stored)
	}
}

func TestAStoredNumberThatDoesNotFitIsCapped(t *testing.T) {
	spec := func(high, low string) string {
		return `{"minReplicaCount":2,"maxReplicaCount":` + high + `,"fallback":{"replicas":` + low + `},
			"advanced":{"horizontalPodAutoscalerConfig":{"behavior":{"scaleUp":{"stabilizationWindowSeconds":` + high + `}}}},
			"triggers":[{"type":"kafka","metadata":{"topic":"a\":99999999999"}}]}`
	}
	var read keda.Spec
	require.NoError(t, json.Unmarshal([]byte(spec("99999999999", "-99999999999")), &read))
	again, err := json.Marshal(read)
	require.NoError(t, err)
	assert.JSONEq(t, spec("2147483647", "-2147483648"), string(again))

	assert.ErrorContains(t, json.Unmarshal([]byte(`{"maxReplicaCount":"many"}`), &read), "maxReplicaCount")
}
