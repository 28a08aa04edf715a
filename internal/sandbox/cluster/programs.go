package cluster

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/kedabot/kedabot/internal/sandbox/process"
)

// run starts the program at a path under .cache.
func (c *Cluster) run(ctx context.Context, path string, env []string, ready func(context.Context) error, args ...string) error {
	started, err := c.launch(path, env, args)
	if err != nil {
		return err
	}
	return started.Await(ctx, ready)
}

// keepRunning is run, and starts the program again whenever it crashes, as a kubelet would. One that was killed stays down.
func (c *Cluster) keepRunning(ctx context.Context, path string, env []string, ready func(context.Context) error, args ...string) error {
	if err := c.run(ctx, path, env, ready, args...); err != nil {
		return err
	}
	started := c.processOf(filepath.Base(path))
	go func() {
		<-started.Exited()
		if crash := started.Crash(); crash != nil {
			slog.Warn("starting a program again", "crash", crash)
			if err := c.keepRunning(context.WithoutCancel(ctx), path, env, ready, args...); err != nil {
				slog.Error("the program did not start again", "error", err)
			}
		}
	}()
	return nil
}

func (c *Cluster) launch(path string, env, args []string) (*process.Process, error) {
	program, err := c.tool(path)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errors.New("the cluster has stopped")
	}
	name := filepath.Base(path)
	started, err := process.Start(c.path(name+".log"), env, program, args...)
	if err != nil {
		return nil, err
	}
	c.processes, c.latest[name] = append(c.processes, started), started
	return started, nil
}

func (c *Cluster) processOf(program string) *process.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest[program]
}

// Kill ends a program, such as KEDA's "adapter" or "operator", with no time to clean up.
func (c *Cluster) Kill(program string) { c.processOf(program).Kill() }

// Log is everything that a program has printed.
func (c *Cluster) Log(program string) string { return c.processOf(program).Log() }

// Crashes names the programs that have ended by themselves. One dead controller fails many tests, and none of them says why.
func (c *Cluster) Crashes() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, started := range c.latest {
		err = errors.Join(err, started.Crash())
	}
	return err
}

// Stop ends every process, the last started first. Nothing here has state worth a graceful exit.
func (c *Cluster) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	for _, running := range slices.Backward(c.processes) {
		running.Kill()
	}
}
