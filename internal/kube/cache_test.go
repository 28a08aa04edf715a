package kube_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kedabot/kedabot/internal/kube"
)

// pages is an API server that cannot stream a list, and serves one item a page.
type pages struct {
	mutex  sync.Mutex
	items  []corev1.ConfigMap
	events *watch.FakeWatcher
}

func (p *pages) List(_ context.Context, options metav1.ListOptions) (*corev1.ConfigMapList, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at, _ := strconv.Atoi(options.Continue)
	page := &corev1.ConfigMapList{Items: p.items[at : at+1]}
	if at+1 < len(p.items) {
		page.Continue = strconv.Itoa(at + 1)
	}
	return page, nil
}

func (p *pages) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, apierrors.NewBadRequest("no streaming")
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.events = watch.NewFake()
	return p.events, nil
}

func item(name, version, team string) corev1.ConfigMap {
	return corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}, Data: map[string]string{"team": team}}
}

type slim struct {
	metav1.ObjectMeta
	team string
}

func TestACacheFollowsEventsAndLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &pages{items: []corev1.ConfigMap{item("a", "1", "red"), item("b", "2", "red"), item("c", "3", "blue")}}
		cached := kube.NewCache(nil, func(string) kube.Source[*corev1.ConfigMapList] { return source },
			func(raw *corev1.ConfigMap) *slim { return &slim{raw.ObjectMeta, raw.Data["team"]} },
			func(s *slim) []string { return []string{s.team, s.team} })
		var changes atomic.Int32
		cached.OnChange(func(_, _ *slim) { changes.Add(1) })
		names := func(keys ...string) (names []string) {
			synctest.Wait()
			for _, found := range cached.With(keys...) {
				names = append(names, found.Name)
			}
			return names
		}
		assert.False(t, cached.Knows(""))
		go cached.Run(t.Context())
		assert.ElementsMatch(t, []string{"a", "b"}, names("red", "red"))
		assert.True(t, cached.Knows("any"))

		source.events.Modify(new(item("a", "4", "blue")))
		source.events.Delete(new(item("b", "5", "red")))
		assert.Empty(t, names("red"))
		assert.ElementsMatch(t, []string{"a", "c"}, names("blue"))

		// What happens while the watch is broken shows in the next list, and what did not change raises no event.
		source.items = []corev1.ConfigMap{item("a", "4", "blue"), item("d", "7", "red")}
		source.events.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		time.Sleep(2 * time.Second)
		assert.ElementsMatch(t, []string{"a", "d"}, names("red", "blue"))
		assert.Nil(t, cached.Get("", "c"))
		assert.EqualValues(t, 3+2+2, changes.Load())
	})
}
