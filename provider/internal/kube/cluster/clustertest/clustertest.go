// Package clustertest is an API server in memory, for tests that must take milliseconds. It stores and reports
// objects, and no more: it has no controllers, defaults or field managers. What depends on those is tested in tests/.
package clustertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8sjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

var kinds = []schema.GroupKind{
	object.ConfigMap, object.Secret, object.Service, object.Pod, object.PVC, object.Namespace, object.Event,
	object.Deployment, object.ReplicaSet, object.StatefulSet, object.Job, object.CRD, {Group: "example.com", Kind: "Widget"},
}

func plural(kind schema.GroupKind) string { return strings.ToLower(kind.Kind) + "s" }

// Server is the API server, with a client that reaches it.
type Server struct {
	Config cluster.Config
	Client *cluster.Client

	mu      sync.Mutex
	objects map[object.ID]object.Fields
	events  []event
	news    chan struct{}
	react   func(object.Fields)
	refused map[string]bool
}

type event struct {
	Type   string        `json:"type"`
	Object object.Fields `json:"object"`
}

// New starts a server that has the given objects.
func New(t testing.TB, objects ...*object.Object) *Server {
	s := &Server{objects: map[object.ID]object.Fields{}, news: make(chan struct{}), refused: map[string]bool{}}
	web := httptest.NewServer(s)
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	s.Config = cluster.Config{QPS: 1e6, Burst: 1e6, Kubeconfig: fmt.Sprintf(
		`{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}], "clusters": [{"name": "c", "cluster": {"server": %q}}]}`, web.URL)}
	var err error
	s.Client, err = cluster.Connect(t.Context(), s.Config)
	require.NoError(t, err)
	for _, o := range objects {
		s.Put(o.Body)
	}
	return s
}

// React has change alter each object that a client writes, as a controller would.
func (s *Server) React(change func(object.Fields)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.react = change
}

// Refuse forbids a verb on a resource, as in "list pods".
func (s *Server) Refuse(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused[what] = true
}

// Put creates or overwrites an object, and returns it as stored.
func (s *Server) Put(body object.Fields) object.Fields {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store(body.Clone())
}

// Get returns a copy of an object, or nil.
func (s *Server) Get(id object.ID) object.Fields {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[id].Clone()
}

// Remove deletes an object.
func (s *Server) Remove(id object.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(id)
}

// History lists what has happened to objects of a kind, as in "ADDED web".
func (s *Server) History(kind schema.GroupKind) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, e := range s.events {
		if e.Object.ID().Is(kind) {
			lines = append(lines, e.Type+" "+e.Object.ID().Name)
		}
	}
	return lines
}

func (s *Server) store(body object.Fields) object.Fields {
	change, uid := "MODIFIED", s.objects[body.ID()].UID()
	if uid == "" {
		change, uid = "ADDED", fmt.Sprintf("%p-%d", s, len(s.events))
	}
	body.Set(uid, "metadata", "uid")
	s.objects[body.ID()] = s.publish(change, body)
	return body.Clone()
}

func (s *Server) remove(id object.ID) {
	s.publish("DELETED", s.objects[id].Clone())
	delete(s.objects, id)
}

// publish numbers the versions from 2, so that an empty server has version 1: no watch starts at 0.
func (s *Server) publish(change string, body object.Fields) object.Fields {
	body.Set(strconv.Itoa(len(s.events)+2), "metadata", "resourceVersion")
	s.events = append(s.events, event{change, body})
	close(s.news)
	s.news = make(chan struct{})
	return body
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	out := json.NewEncoder(w)
	if document := discovery(r.URL.Path); document != nil {
		_ = out.Encode(document)
		return
	}
	id, subresource := locate(r.URL.Path)
	if subresource == "log" {
		_, _ = io.WriteString(w, s.Get(id).Annotation("log"))
		return
	}
	if r.URL.Query().Get("watch") == "true" {
		s.watch(w, r, id)
		return
	}
	reply, refusal := s.serve(r, id)
	if refusal != nil {
		refusal.ErrStatus.Kind, refusal.ErrStatus.APIVersion = "Status", "v1"
		w.WriteHeader(int(refusal.ErrStatus.Code))
		_ = out.Encode(refusal.ErrStatus)
		return
	}
	_ = out.Encode(reply)
}

func discovery(path string) any {
	groups, resources := &metav1.APIGroupList{}, &metav1.APIResourceList{}
	for _, kind := range kinds {
		version := metav1.GroupVersionForDiscovery{GroupVersion: kind.WithVersion("v1").GroupVersion().String(), Version: "v1"}
		if kind.Group != "" && !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group }) {
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: kind.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		}
		if path == "/api/"+version.GroupVersion || path == "/apis/"+version.GroupVersion {
			resources.GroupVersion = version.GroupVersion
			resources.APIResources = append(resources.APIResources,
				metav1.APIResource{Name: plural(kind), Kind: kind.Kind, Namespaced: object.BuiltinNamespaced(kind.Kind), Verbs: []string{"list", "delete"}})
		}
	}
	switch {
	case path == "/version":
		return map[string]string{"gitVersion": "v1.34.0"}
	case path == "/api":
		return &metav1.APIVersions{Versions: []string{"v1"}}
	case path == "/apis":
		return groups
	case resources.GroupVersion != "":
		return resources
	}
	return nil
}

func locate(path string) (id object.ID, subresource string) {
	_, rest, _ := strings.Cut(path, "/v1/")
	parts := strings.Split(rest, "/")
	if len(parts) > 2 && parts[0] == "namespaces" {
		id.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	kind := kinds[slices.IndexFunc(kinds, func(kind schema.GroupKind) bool { return plural(kind) == parts[0] })]
	return object.Named(kind, id.Namespace, parts[1]), parts[2]
}

func within(scope, id object.ID) bool {
	return id.GroupKind() == scope.GroupKind() && (scope.Namespace == "" || id.Namespace == scope.Namespace)
}

func (s *Server) serve(r *http.Request, id object.ID) (object.Fields, *apierrors.StatusError) {
	body := decode(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Method == http.MethodPost {
		id.Name = body.ID().Name
	}
	resource, live := schema.GroupResource{Group: id.Group, Resource: plural(id.GroupKind())}, s.objects[id]
	applies := strings.Contains(r.Header.Get("Content-Type"), "apply-patch")
	switch uid := body.Str("preconditions", "uid"); {
	case id.Name == "" && s.refused["list "+resource.Resource]:
		return nil, apierrors.NewForbidden(resource, "", io.EOF)
	case id.Name == "":
		return s.list(id, r.URL.Query().Get("labelSelector")), nil
	case r.Method == http.MethodPost && live != nil:
		return nil, apierrors.NewAlreadyExists(resource, id.Name)
	case r.Method != http.MethodPost && !applies && live == nil:
		return nil, apierrors.NewNotFound(resource, id.Name)
	case r.Method == http.MethodGet:
		return live, nil
	case uid != "" && uid != live.UID():
		return nil, apierrors.NewConflict(resource, id.Name, io.EOF)
	case r.URL.Query().Has("dryRun") || body["dryRun"] != nil:
		return s.try(id, body)
	case r.Method == http.MethodDelete:
		s.remove(id)
		return live, nil
	case r.Method == http.MethodPatch && (!applies || r.URL.Query().Get("fieldManager") == object.WithheldManager):
		body = merge(live, body)
	}
	if id.Namespace != "" {
		body.Set(id.Namespace, "metadata", "namespace")
	}
	if s.react != nil {
		s.react(body)
	}
	return s.store(body), nil
}

// try answers a dry run. It refuses an object with the annotation "refuse", in those words.
func (s *Server) try(id object.ID, body object.Fields) (object.Fields, *apierrors.StatusError) {
	if words := body.Annotation("refuse"); words != "" {
		return nil, apierrors.NewForbidden(schema.GroupResource{Resource: plural(id.GroupKind())}, id.Name, errors.New(words))
	}
	return body, nil
}

// decode reads JSON, or the typed client's Protobuf.
func decode(r *http.Request) object.Fields {
	content, _ := io.ReadAll(r.Body)
	var body map[string]any
	if k8sjson.Unmarshal(content, &body) == nil {
		return body
	}
	if typed, gvk, err := scheme.Codecs.UniversalDeserializer().Decode(content, nil, nil); err == nil {
		typed.GetObjectKind().SetGroupVersionKind(*gvk)
		body, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return body
}

func merge(live, patch object.Fields) (merged object.Fields) {
	// All of it was JSON.
	encoded, _ := jsonpatch.MergePatch([]byte(text.JSON(live)), []byte(text.JSON(patch)))
	_ = k8sjson.Unmarshal(encoded, &merged)
	return merged
}

func (s *Server) list(scope object.ID, selector string) object.Fields {
	matcher, _ := labels.Parse(selector)
	items := []any{}
	for _, id := range object.SortedIDs(s.objects) {
		if within(scope, id) && matcher.Matches(labels.Set(s.objects[id].Labels())) {
			items = append(items, s.objects[id])
		}
	}
	return object.Fields{
		"apiVersion": scope.GroupKind().WithVersion("v1").GroupVersion().String(), "kind": scope.Kind + "List", "items": items,
		"metadata": map[string]any{"resourceVersion": strconv.Itoa(len(s.events) + 1)},
	}
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, scope object.ID) {
	version, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	for next := version - 1; ; {
		s.mu.Lock()
		events, news := s.events[next:], s.news
		s.mu.Unlock()
		for _, e := range events {
			if within(scope, e.Object.ID()) {
				_ = json.NewEncoder(w).Encode(e)
			}
		}
		next += len(events)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-news:
		case <-r.Context().Done():
			return
		}
	}
}

// Readdressed is a kubeconfig with another address for the same server.
func (s *Server) Readdressed() string {
	return strings.Replace(s.Config.Kubeconfig, "127.0.0.1", "localhost", 1)
}
