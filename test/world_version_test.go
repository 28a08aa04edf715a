package test

import "github.com/kedabot/kedabot/internal/keda"

// KEDA_VERSION can name a release that lacks a feature. A scenario then checks that the bot says so, and ends there.

// olderKEDA is true for a release that reaches a paused count through its own loop.
func (w *world) olderKEDA() bool { return w.box.KEDAVersion.MayPauseByPolling() }

func (w *world) refusesOneDirection(name string) bool {
	w.Helper()
	if w.box.KEDAVersion.HoldsOneDirection() {
		return false
	}
	w.ask("freeze "+name+" --only scale-in", "needs KEDA 2.18 or later")
	return true
}

func (w *world) refusesTolerance(name string) bool {
	w.Helper()
	if w.box.KEDAVersion.KnowsTolerance() {
		return false
	}
	w.ask("tolerance "+name+" 2%", "it needs 2.18 or later")
	return true
}

// complaint is why KEDA cannot run a ScaledObject. What it tells differs between releases.
func (w *world) complaint(name string) string { return w.scaler(keda.ScaledObject, name).NotReady() }
