package config

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/kedabot/kedabot/internal/kube"
)

// pollEvery is how often the file is read. A ConfigMap changes by swapping a symbolic link, which watches miss.
const pollEvery = 500 * time.Millisecond

// Live holds the settings in force. A reader takes Current once for each piece of work.
type Live struct {
	state atomic.Pointer[liveState]
}

type liveState struct {
	file    *File
	fault   error
	changed chan struct{}
}

// NewLive starts with file.
func NewLive(file *File) *Live {
	live := &Live{}
	live.state.Store(&liveState{file: file, changed: make(chan struct{})})
	return live
}

// Current is shared: do not change it.
func (l *Live) Current() *File { return l.state.Load().file }

// Fault is nil unless the file is now bad, so that the settings in force are older than it.
func (l *Live) Fault() error { return l.state.Load().fault }

// Follow calls changed at once, and after each change of Current or Fault, until ctx ends.
func (l *Live) Follow(ctx context.Context, changed func()) {
	for {
		next := l.state.Load().changed
		changed()
		select {
		case <-ctx.Done():
			return
		case <-next:
		}
	}
}

func (l *Live) set(file *File, fault error) {
	close(l.state.Swap(&liveState{file: file, fault: fault, changed: make(chan struct{})}).changed)
}

// Watch loads each valid edit of the file at path until ctx ends. rules is as for Load.
func (l *Live) Watch(ctx context.Context, path string, rules []string, log *slog.Logger) {
	var previous, taken string
	for path != "" && kube.Sleep(ctx, pollEvery) {
		data, err := readAtMost(path, maxFileSize)
		// A file that is being written can be valid and incomplete, so it must read the same twice.
		content := fmt.Sprint(err, " ", string(data))
		settled := content == previous
		previous = content
		if !settled || content == taken {
			continue
		}
		var file *File
		taken = content
		if err == nil {
			file, err = Parse(path, data, rules)
		}
		if err != nil {
			log.ErrorContext(ctx, "the config file is bad, so the last good one stays in force", "error", err)
			l.set(l.Current(), err)
		} else if l.Fault() != nil || !reflect.DeepEqual(file, l.Current()) {
			if !reflect.DeepEqual(file.Clusters, l.Current().Clusters) {
				log.WarnContext(ctx, "a change to clusters needs a restart")
			}
			if file.SlashCommand != l.Current().SlashCommand {
				log.WarnContext(ctx, "a change to slashCommand needs a restart")
			}
			l.set(file, nil)
			log.InfoContext(ctx, "reloaded the config file")
		}
	}
}
