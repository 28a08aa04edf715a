package cluster

import (
	"context"
	"errors"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const node = `
apiVersion: v1
kind: Node
metadata: {name: sandbox}
status: {allocatable: &room {cpu: "1000", memory: 1Ti, pods: "1000"}, capacity: *room}`

// RunControllers starts Kubernetes' own HPA and workload controllers and its scheduler. kwok plays the kubelet:
// it calls Pods ready, and runs nothing. The HPA acts every 2 seconds, and waits 10 before it scales in.
func (c *Cluster) RunControllers(ctx context.Context) error {
	stages, err := c.tool("kwok-stages")
	if err != nil {
		return err
	}
	if err := c.Apply(ctx, "", node); err != nil {
		return err
	}
	// The controller that would take this taint off also demands a heartbeat.
	_, err = c.Client.CoreV1().Nodes().Patch(ctx, "sandbox", types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	// They serve nothing that could be asked. Whatever needs them waits for what they do.
	started := func(context.Context) error { return nil }
	kubeconfig := "--kubeconfig=" + c.AdminKubeconfig()
	kwok := []string{kubeconfig, "--manage-all-nodes"}
	for _, stage := range []string{"node-initialize", "pod-ready", "pod-delete"} {
		kwok = append(kwok, "--config="+filepath.Join(stages, stage+".yaml"))
	}
	return errors.Join(
		c.run(ctx, "bin/kube-controller-manager", nil, started, kubeconfig, "--leader-elect=false", "--secure-port=0",
			"--kube-api-qps=200", "--kube-api-burst=400",
			"--controllers=horizontal-pod-autoscaler-controller,deployment-controller,replicaset-controller,statefulset-controller,"+
				"job-controller,resourcequota-controller,garbage-collector-controller",
			"--horizontal-pod-autoscaler-sync-period=2s", "--horizontal-pod-autoscaler-downscale-stabilization=10s"),
		c.run(ctx, "bin/kube-scheduler", nil, started, kubeconfig, "--leader-elect=false", "--secure-port=0"),
		c.run(ctx, "bin/kwok", nil, started, kwok...),
	)
}
