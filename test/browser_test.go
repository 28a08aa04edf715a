//go:build e2e

package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// page is the demo's chat page, open in headless Chromium.
type page struct {
	*testing.T
	do      func(...chromedp.Action[chromedp.Void]) error
	capture func() ([]byte, error)
	// find waits for what an XPath selects, and returns its middle.
	find func(xpath string) (point, error)
}

type point struct{ X, Y float64 }

const middleOf = `(() => {
  const node = document.evaluate(%q, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
  node?.scrollIntoView({block: "nearest"});
  const box = node?.getBoundingClientRect();
  return box?.width && {X: box.x + box.width / 2, Y: box.y + box.height / 2};
})()`

func openPage(t *testing.T, address string) page {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	require.NoError(t, err, "make e2e needs Chromium on PATH")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium),
		chromedp.NoSandbox, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)

	p := page{
		T:       t,
		do:      func(steps ...chromedp.Action[chromedp.Void]) error { return chromedp.Do(ctx, steps...) },
		capture: func() ([]byte, error) { return chromedp.Run(ctx, chromedp.CaptureScreenshot()) },
		find: func(xpath string) (point, error) {
			return chromedp.Run(ctx, chromedp.Poll[point](fmt.Sprintf(middleOf, xpath),
				chromedp.WithPollingInterval(tick), chromedp.WithPollingTimeout(patience)))
		},
	}
	require.NoError(t, p.do(chromedp.EmulateViewport(1240, 720), chromedp.Navigate(address)))
	return p
}

func (p page) sees(xpath string) point {
	p.Helper()
	middle, err := p.find(xpath)
	if err != nil {
		p.saves("failure")
	}
	require.NoError(p, err, xpath)
	return middle
}

func (p page) reads(text string) {
	p.Helper()
	p.sees(fmt.Sprintf(`(//*[@id="messages"]/div[contains(., %q)])[last()]`, text))
}

func (p page) counts(workload string, replicas int) {
	p.Helper()
	p.sees(fmt.Sprintf(`//*[@data-name=%q]/*[@class="count" and .="%d"]`, workload, replicas))
}

func (p page) types(command string) {
	p.Helper()
	require.NoError(p, p.do(chromedp.SendKeys(chromedp.CSS("#text"), command+kb.Enter)))
}

func (p page) clicks(label string) {
	p.Helper()
	middle := p.sees(fmt.Sprintf(`(//button[.=%q])[last()]`, label))
	require.NoError(p, p.do(chromedp.MouseClickXY(middle.X, middle.Y)))
}

// saves leaves a screenshot in .cache/screenshots, for a person to look at.
func (p page) saves(name string) {
	p.Helper()
	image, err := p.capture()
	require.NoError(p, err)
	folder := filepath.Join("..", ".cache", "screenshots")
	require.NoError(p, os.MkdirAll(folder, 0o750))
	require.NoError(p, os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600))
}

func TestTheDemoInABrowser(t *testing.T) {
	own, err := sandbox.Start(t.Context(), sandbox.Options{KEDA: os.Getenv("KEDA"), Autoscaling: true})
	require.NoError(t, err)
	defer func() { assert.NoError(t, own.Stop()) }()
	demo, err := own.StartDemo(t.Context(), "127.0.0.1:0", binary, false)
	require.NoError(t, err)
	defer demo.Stop()
	p := openPage(t, demo.Slack.URL)
	p.sees(`//*[@id="banner" and contains(., "local stand-in")]`)
	p.counts("payments/checkout", 15) // its load moves by itself
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS(`[data-name="payments/checkout"] [type=range]`), kb.End)))
	p.sees(`//*[@data-name="payments/checkout" and contains(., "20 Pods") and contains(., "load 300")]`)
	p.types("/keda why checkout")
	p.reads("Wants 30, capped at 20")
	p.sees(`//figure[contains(., "Replicas in the last")]`)
	p.saves("why")
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS(`[data-name="payments/checkout"] [type=range]`), kb.Home)))
	p.counts("payments/checkout", 2)

	p.types("/keda pause checkout at 0 for 15s because migration")
	p.reads("holding at 0")
	p.counts("payments/checkout", 0)
	p.reads("No Pods left")
	p.reads("time is up")
	p.saves("pause")
	p.clicks("Resume")
	p.reads("is resumed")
	p.counts("payments/checkout", 2)

	p.types("/keda pause checkout at 30")
	p.reads("above its maxReplicaCount")
	p.types("/keda freeze invoices")
	p.reads("invoices-cpu also scales")
	p.saves("questions")

	p.types("/keda pause")
	p.sees(`//dialog//option[.="payments/ledger"]`)
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "work")))
	p.sees(`//dialog//select[count(option)=1]/option[.="payments/worker"]`)
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS("input[name=for]"), "?"+kb.Enter)))
	p.sees(`//dialog//*[contains(text(), "not a duration")]`)
	p.saves("pause-form")
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS("input[name=for]"), kb.Home+strings.Repeat(kb.Delete, 3)+"1h"+kb.Enter)))
	p.reads("payments/worker is holding at 2")
	p.sees(`//body[not(.//dialog[@open])]`)
	p.types("/keda freeze --all")
	p.reads("Please confirm the freeze of 4")
	p.saves("preview")
	p.clicks("Confirm")
	p.reads("3 done")
	p.types(`/keda schedule add ledger at 0 --cron "0 20 * * 1-5" --for 11h`)
	p.reads("Next runs")
	p.saves("batch")
	p.types("/keda")
	p.reads("4 paused")
	p.saves("overview")
	p.clicks("Resume") // every row has one, and this is the last
	p.reads("payments/worker is resumed")

	p.clicks("Reply in thread")
	p.types("freeze worker for 1h")
	p.sees(`//*[@class="thread" and contains(., "@keda freeze worker") and contains(., "payments/worker is holding at")]`)
	p.saves("thread")
	p.clicks("Home")
	p.reads("Your windows")
	p.clicks("Hand over all…")
	p.sees(`//dialog//select[option="@lead"]`)
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS("select[name=person]"), kb.ArrowDown)))
	p.clicks("Offer")
	p.reads("I have offered @lead")
	p.saves("home")

	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS("#user"), kb.ArrowDown)))
	p.clicks("Direct messages")
	require.NoError(t, p.do(chromedp.EmulateViewport(380, 720), chromedp.Navigate(demo.Slack.URL)))
	p.reads("asks you to take over")
	p.clicks("Accept")
	p.reads("taken over everything")
	assert.Less(t, p.sees(`//input[@id="text"]`).X, 200.0, "the page fits a phone")
	p.saves("phone")
	require.NoError(t, p.do(chromedp.EmulateViewport(1240, 720)))

	p.clicks("# alerts")
	p.reads("so neither scales")
	p.reads("Will never scale out")
	p.saves("alerts")
	p.clicks("Silence")
	p.sees(`//dialog//input[@name="reason"]`)
	p.saves("form")
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS("input[name=reason]"), "fix on its way"+kb.Enter)))
	p.reads("Silenced by")
	p.clicks("Remove this HPA")
	p.clicks("Remove it")
	p.reads("removed the HPA")
	p.types("/keda tolerance ranker 2%")
	if own.KEDAVersion.KnowsTolerance() {
		p.reads("out once cpu is above 96.9%")
	} else {
		p.reads("it needs 2.18 or later")
	}
	p.saves("edits")

	p.clicks("# support")
	p.types("/keda list")
	p.reads("search/indexer")
	require.NoError(t, p.do(chromedp.SendKeys(chromedp.CSS(`[data-name="search/indexer"] [type=checkbox]`), " ")))
	require.Eventually(t, func() bool { return own.Loads.Edit("search/indexer", func(*sandbox.Source) {}).Broken }, patience, tick)
	p.types("/keda freeze checkout")
	p.reads("kind: RoleBinding")
	p.saves("refusal")
	assert.Empty(t, demo.Slack.Violations())
}
