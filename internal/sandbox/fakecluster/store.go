// Package fakecluster is enough of an API server and of KEDA to run on virtual time, which no socket can.
// It serves tests of kedabot's own decisions. What the bot says about KEDA is checked against the real one.
package fakecluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kedabot/kedabot/internal/keda"
)

// maxObject is etcd's default limit on one write.
const maxObject = 3 << 19

// Cluster is an http.RoundTripper for a rest.Config.
type Cluster struct {
	mutex     sync.Mutex
	version   int
	resources map[string]*collection
	rules     Rules
	loadReads int
}

// Rules are the cluster's policy. The zero value allows everything.
type Rules struct {
	// Denies decides access reviews. The bot's own have no user.
	Denies func(review authorizationv1.SubjectAccessReviewSpec) bool
	// Blocks makes admission refuse every write to the ScaledObjects that it names.
	Blocks []string
	// Ignores makes KEDA do nothing about the ScaledObjects that it names.
	Ignores []string
}

// collection holds the objects of one resource by name. Tests need no two with one name.
type collection struct {
	objects map[string]*object
	events  []event
	changed chan struct{}
}

type object struct {
	metav1.ObjectMeta
	body []byte
}

type event struct {
	version int
	line    []byte
}

// New returns a cluster with nothing in it but KEDA.
func New() *Cluster {
	c := &Cluster{resources: map[string]*collection{}}
	c.Put("customresourcedefinitions", `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadata",
		"metadata":{"name":"scaledobjects.keda.sh","labels":{"app.kubernetes.io/version":"2.20.2"}}}`)
	return c
}

// SetRules replaces the cluster's policy.
func (c *Cluster) SetRules(rules Rules) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.rules = rules
}

// LoadReads counts the requests for an external metric.
func (c *Cluster) LoadReads() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.loadReads
}

// Put stores an object as it is, as someone with kubectl could.
func (c *Cluster) Put(resource, body string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.put(resource, []byte(body))
}

// Patch applies a merge patch in the name of a field manager, and returns the resource version that it has made.
func (c *Cluster) Patch(resource, name, manager, patch string) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.patch(resource, name, manager, []byte(patch)).ResourceVersion
}

// History decodes every version that the objects of a resource have had, the oldest first.
func History[T any](c *Cluster, resource string) []*T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var all []*T
	for _, past := range c.collection(resource).events {
		all = append(all, decode[struct{ Object *T }](past.line).Object)
	}
	return all
}

// Get decodes one object. It returns nil if there is none.
func Get[T any](c *Cluster, resource, name string) *T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if found := c.collection(resource).objects[name]; found != nil {
		return decode[T](found.body)
	}
	return nil
}

// List decodes every object of a resource, in the order of their names.
func List[T any](c *Cluster, resource string) []*T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var all []*T
	objects := c.collection(resource).objects
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		all = append(all, decode[T](objects[name].body))
	}
	return all
}

// What follows needs the mutex.

func (c *Cluster) collection(resource string) *collection {
	if c.resources[resource] == nil {
		c.resources[resource] = &collection{objects: map[string]*object{}, changed: make(chan struct{})}
	}
	return c.resources[resource]
}

func (c *Cluster) put(resource string, body []byte) *object {
	fields := *decode[map[string]json.RawMessage](body)
	stored := &object{ObjectMeta: *decode[metav1.ObjectMeta](fields["metadata"])}
	all, change := c.collection(resource), watch.Modified
	if earlier := all.objects[stored.Name]; earlier != nil {
		stored.UID, stored.CreationTimestamp, stored.ResourceVersion = earlier.UID, earlier.CreationTimestamp, earlier.ResourceVersion
		stored.Generation = earlier.Generation
		if spec := decode[struct{ Spec json.RawMessage }](earlier.body).Spec; spec != nil && !jsonpatch.Equal(spec, fields["spec"]) {
			stored.Generation++
		}
		fields["metadata"] = encode(stored.ObjectMeta)
		if stored.Generation == earlier.Generation && jsonpatch.Equal(encode(fields), earlier.body) {
			return earlier // an API server neither stores nor announces a write that changes nothing
		}
	} else {
		change = watch.Added
		stored.UID, stored.CreationTimestamp = types.UID(fmt.Sprint("uid-", c.version)), metav1.Now()
	}
	stored.ResourceVersion = strconv.Itoa(c.version + 1)
	fields["metadata"] = encode(stored.ObjectMeta)
	stored.body = encode(fields)
	all.objects[stored.Name] = stored
	c.announce(all, change, stored.body)
	return stored
}

func (c *Cluster) patch(resource, name, manager string, patch []byte) *object {
	merged := merge(c.collection(resource).objects[name].body, patch)
	if resource != "scaledobjects" {
		return c.put(resource, merged)
	}
	if scaler := decode[keda.Scaler](merged); !bytes.Contains(patch, []byte(keda.Paused)) { // the pause stays with its writer
		manager = scaler.PauseWriter().Manager
	}
	return c.reconcile(merged, manager)
}

func (c *Cluster) remove(resource, name string) {
	all := c.collection(resource)
	if gone := all.objects[name]; gone != nil {
		delete(all.objects, name)
		c.announce(all, watch.Deleted, merge(gone.body, fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"}}`, c.version+1)))
	}
}

func (c *Cluster) announce(all *collection, change watch.EventType, body []byte) {
	c.version++
	all.events = append(all.events, event{c.version, fmt.Appendf(nil, `{"type":%q,"object":%s}`, change, body)})
	close(all.changed)
	all.changed = make(chan struct{})
}

// Everything here came from a test or from the bot's own client, so bad JSON is a bug.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode[T any](value T) []byte { return must(json.Marshal(value)) }

func decode[T any](data []byte) *T {
	value := new(T)
	return must(value, json.Unmarshal(data, value))
}

func merge(body, patch []byte) []byte { return must(jsonpatch.MergePatch(body, patch)) }
