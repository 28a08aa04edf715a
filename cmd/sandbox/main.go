// Command sandbox runs kedabot against a local API server and a stand-in for Slack. "make demo" starts it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/kedabot/kedabot/internal/sandbox"
)

type options struct {
	listen, binary, keda string
	overHTTP             bool
}

func main() {
	var o options
	flag.StringVar(&o.listen, "listen", "127.0.0.1:0", "loopback address of the chat page")
	flag.StringVar(&o.binary, "bot", "bin/kedabot", "the kedabot binary to run")
	flag.StringVar(&o.keda, "keda", "stand-in", `"stand-in" or "real"`)
	flag.BoolVar(&o.overHTTP, "http", false, "use signed HTTP and not Socket Mode")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
	fmt.Println("Stopped. Nothing is left running.")
}

func run(ctx context.Context, o options) (err error) {
	fmt.Println("==> Starting etcd, kube-apiserver and KEDA (" + o.keda + ")")
	box, err := sandbox.Start(ctx, sandbox.Options{KEDA: o.keda, Autoscaling: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()

	fmt.Println("==> Starting kedabot and the Slack stand-in")
	demo, err := box.StartDemo(ctx, o.listen, o.binary, o.overHTTP)
	if err != nil {
		return err
	}
	defer demo.Stop()

	fmt.Printf(`
    Open  %s
    Send  /keda why checkout
          /keda pause checkout at 0 for 1m because migration

    kubectl:    export KUBECONFIG=%s
    Bot's log:  %s

Ctrl-C stops everything.
`, demo.Slack.URL, box.AdminKubeconfig(), filepath.Join(box.Dir, "kedabot.log"))
	select {
	case <-ctx.Done():
		fmt.Println("\n==> Stopping")
		return nil
	case <-demo.Bot.Exited():
		return errors.New("kedabot has exited:\n" + demo.Bot.Log())
	}
}
