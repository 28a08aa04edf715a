package bot

import "slices"

// This is what docs/holds.md promises, written as plainly as it can be. It shares no code with the bot.

// modelHold is known by its reason. A count or a bound that it does not have is -1.
type modelHold struct {
	reason, owner string
	// shape is "at", "frozen", "scale-in", "scale-out", "free" for a timed resume, or "limit".
	shape           string
	count, min, max int
	// minute is that of its deadline.
	minute       int
	auto, window bool
}

func (h modelHold) pauses() bool { return h.shape != "limit" }

// model is one app. Its holds are the newest first.
type model struct {
	holds              []modelHold
	min, max, replicas int
}

// first is the newest hold that is wanted, or else fallback.
func (m *model) first(fallback modelHold, wanted func(modelHold) bool) modelHold {
	if i := slices.IndexFunc(m.holds, wanted); i >= 0 {
		return m.holds[i]
	}
	return fallback
}

func (m *model) pause() modelHold {
	return m.first(modelHold{shape: "free", count: -1}, modelHold.pauses)
}

func (m *model) bounds() (low, high int) {
	return m.first(modelHold{min: m.min}, func(h modelHold) bool { return h.min >= 0 }).min,
		m.first(modelHold{max: m.max}, func(h modelHold) bool { return h.max >= 0 }).max
}

// settle moves the workload as KEDA would.
func (m *model) settle() {
	pause := m.pause()
	if pause.count >= 0 {
		m.replicas = pause.count
	}
	if pause.shape != "at" && pause.shape != "frozen" {
		low, high := m.bounds()
		m.replicas = min(max(m.replicas, low), high)
		if i := slices.IndexFunc(m.holds, modelHold.pauses); i >= 0 {
			m.holds[i].count = -1 // it is back, and goes on from there
		}
	}
}

func (m *model) end(ended func(modelHold) bool) {
	m.holds = slices.DeleteFunc(m.holds, ended)
	m.settle()
}

// replaces reports whether a new hold takes the place of an old one.
func (h modelHold) replaces(old modelHold) bool {
	names := h.pauses() == old.pauses() && (old.min < 0 || h.min >= 0) && (old.max < 0 || h.max >= 0)
	return names && old.owner == h.owner && h.owner != "" && !h.auto && !old.window
}

func (m *model) start(h modelHold) {
	m.holds = slices.DeleteFunc(m.holds, h.replaces)
	place := 0 // a window goes below all but the windows that nobody has disturbed
	for i, other := range m.holds {
		if h.window && (!other.window || !other.auto) && other.pauses() == h.pauses() {
			place = i + 1
		}
	}
	m.holds = slices.Insert(m.holds, place, h)
	// A freeze or a one-way pause remembers the count before anything ahead of it can move that.
	moved := false
	for i, other := range m.holds {
		if moved && other.count < 0 && slices.Contains([]string{"frozen", "scale-in", "scale-out"}, other.shape) {
			m.holds[i].count = m.replicas
		}
		moved = moved || other.pauses() && (other.shape != "frozen" || m.holds[i].count >= 0)
	}
	m.settle()
}

// deploy writes a new maximum. Every limit loses its own, and one that keeps a minimum no longer ends by itself.
func (m *model) deploy(most int) {
	for i, h := range m.holds {
		if h.max >= 0 {
			m.holds[i].max, m.holds[i].auto = -1, false
		}
	}
	m.max = most
	m.end(func(h modelHold) bool { return !h.pauses() && h.min < 0 && h.max < 0 })
}
