// Package test drives the real binary against a real API server. KEDA=real swaps in KEDA's own operator and webhook.
package test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// One cluster and one build serve every test. Each test has its own namespaces, Slack and bot.
var (
	box    *sandbox.Sandbox
	binary string
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores. They all share one API server.
	perCore := 5
	if detectsRaces() || os.Getenv("KEDA") == "real" {
		perCore = 3
	}
	if err := flag.Set("test.parallel", strconv.Itoa(min(perCore*runtime.GOMAXPROCS(0), 12))); err != nil {
		panic(err)
	}
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	ctx := context.Background()
	if box, err = sandbox.Start(ctx, sandbox.Options{KEDA: os.Getenv("KEDA")}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()
	binary = filepath.Join(box.Dir, "kedabot")
	build := []string{"build", "-o", box.Dir}
	if detectsRaces() {
		build = append(build, "-race")
	}
	if coverage := os.Getenv("COVERAGE"); coverage != "" {
		build, box.BotEnv = append(build, "-cover", "-covermode=atomic"), []string{"GOCOVERDIR=" + coverage}
	}
	if output, err := exec.CommandContext(ctx, "go",
		append(build, "../cmd/kedabot", "../examples/validator")...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("build kedabot: %w\n%s", err, output)
	}
	return m.Run(), nil
}

func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
