package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

// This file plays an operator by what the real one wrote. `make test-operators E2E_FLAGS=-record-operators` records that anew.

// answer is what an operator wrote after one generation of a resource.
type answer struct {
	// To is what that generation asked for: an image's tag, or an issuer.
	To         string          `json:"to"`
	Generation int64           `json:"generation"`
	Writes     []recordedWrite `json:"writes"`
}

// recordedWrite is a status of the resource; or, with a Kind, an object that the operator has made for it.
type recordedWrite struct {
	Milliseconds int64  `json:"afterMilliseconds"`
	Kind         string `json:"kind,omitempty"`
	Name         string `json:"name,omitempty"`
	Image        string `json:"image,omitempty"`
	Deleted      bool   `json:"deleted,omitempty"`
	// Unpullable says that a pod's image could not be pulled.
	Unpullable bool `json:"unpullable,omitempty"`
	Status     Args `json:"status,omitempty"`
}

func recordingOf(kind string) string { return filepath.Join("testdata", "operators", kind+".yaml") }

func imageOf(o *unstructured.Unstructured) string {
	for _, path := range [][]string{{"spec", "template", "spec", "containers"}, {"spec", "containers"}} {
		if containers, _, _ := unstructured.NestedSlice(o.Object, path...); containers != nil {
			return containers[0].(Args)["image"].(string)
		}
	}
	return field(o, "spec", "image")
}

func subjectOf(o *unstructured.Unstructured) string {
	_, tag, _ := strings.Cut(imageOf(o), ":")
	return tag + field(o, "spec", "issuerRef", "name")
}

func versionOf(o *unstructured.Unstructured) string {
	return o.GetAnnotations()["chartwave/content-hash"]
}

// A recording has these answers, in this order. That of a Rollout goes on with one that pauses.
const (
	toInstall = iota
	toUpgrade
	toFailure
	toRollback
)

// longestGap shortens an operator's own deadlines.
const longestGap = time.Second

// replay answers each new generation of a kind's resources, but for those that ask for nothing.
func replay(kind string) error {
	return replayIn(context.Background(), metav1.NamespaceAll, kind, func(answers []answer, old, o *unstructured.Unstructured) *answer {
		switch i := slices.IndexFunc(answers, func(a answer) bool { return a.To == subjectOf(o) }); {
		case subjectOf(o) == "":
			return nil
		case i == toFailure || i > toRollback:
			return &answers[i]
		case old == nil:
			return &answers[toInstall]
		case subjectOf(old) == answers[toFailure].To:
			return &answers[toRollback]
		}
		return &answers[toUpgrade]
	})
}

// replayIn plays what choose gives, if anything, for each new generation. old is nil for the first.
func replayIn(ctx context.Context, namespace, kind string, choose func(answers []answer, old, o *unstructured.Unstructured) *answer) error {
	var answers []answer
	content, err := os.ReadFile(recordingOf(kind))
	if err == nil {
		err = yaml.UnmarshalStrict(content, &answers)
	}
	if err != nil {
		return err
	}
	stops := map[types.UID]context.CancelFunc{}
	respond := func(old, o *unstructured.Unstructured) {
		if stop := stops[o.GetUID()]; stop != nil {
			stop()
		}
		if chosen := choose(answers, old, o); chosen != nil {
			var playing context.Context
			playing, stops[o.GetUID()] = context.WithCancel(ctx)
			go chosen.play(playing, o)
		}
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(shared.Dynamic, parseResource(unrecordedKinds[kind]), namespace, 0, nil, nil).Informer()
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(added any) { respond(nil, added.(*unstructured.Unstructured)) },
		UpdateFunc: func(before, after any) {
			if old, o := before.(*unstructured.Unstructured), after.(*unstructured.Unstructured); old.GetGeneration() != o.GetGeneration() {
				respond(old, o)
			}
		},
	})
	go informer.RunWithContext(ctx)
	return err
}

// play ignores errors: a test may delete the resource at any moment, and one that misses a write fails by itself.
func (a answer) play(ctx context.Context, o *unstructured.Unstructured) {
	l, last := &lab{ns: o.GetNamespace()}, int64(0)
	for _, write := range a.Writes {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(longestGap, time.Duration(write.Milliseconds-last)*time.Millisecond)):
			last = write.Milliseconds
		}
		kind, name := o.GetKind(), o.GetName()
		if write.Kind != "" {
			kind, name = write.Kind, write.Name
			write.make(ctx, l, o)
		}
		if write.Status != nil {
			status := runtime.DeepCopyJSON(write.Status)
			if write.Kind == "" {
				a.redate(status, o.GetGeneration())
			}
			patch, _ := json.Marshal([]Args{{"op": "add", "path": "/status", "value": status}})
			_, _ = l.api(kind).Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
		}
	}
}

// make writes the object that the operator has made for owner.
func (w recordedWrite) make(ctx context.Context, l *lab, owner *unstructured.Unstructured) {
	if w.Deleted && w.Unpullable {
		// That deletion was chartwave's, and the operator went on only after it.
		_ = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err := l.api(w.Kind).Get(ctx, w.Name, metav1.GetOptions{})
			return apierrors.IsNotFound(err), nil
		})
		return
	} else if w.Deleted {
		_ = l.api(w.Kind).Delete(ctx, w.Name, *metav1.NewDeleteOptions(0))
		return
	}
	made := statefulSet(w.Name).image(imageOf(owner)).spec("podManagementPolicy: Parallel").sim("start", "1s").
		annotate("prometheus-operator-input-hash", fmt.Sprint(owner.GetGeneration()))
	switch {
	case w.Unpullable:
		made = pod(w.Name).image(w.Image).sim("error", "ImagePullBackOff")
	case w.Kind == "Pod":
		made = pod(w.Name).image(w.Image).sim("run", "1h")
	case w.Kind != "StatefulSet":
		made = operated(w.Kind, w.Name)
	}
	o := &unstructured.Unstructured{}
	_ = yaml.Unmarshal([]byte(made.String()), &o.Object)
	o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	_, _ = l.api(w.Kind).Apply(ctx, w.Name, o, metav1.ApplyOptions{FieldManager: "operator", Force: true})
}

// redate has a status speak of the given generation where it spoke of the recorded one, and of the one before elsewhere.
func (a answer) redate(status Args, generation int64) {
	conditions, _ := status["conditions"].([]any)
	for _, holder := range append(slices.Clone(conditions), status) {
		observed := holder.(Args)["observedGeneration"]
		recorded, err := strconv.ParseInt(fmt.Sprint(observed), 10, 64)
		if err != nil {
			continue
		}
		now := generation
		if recorded < a.Generation {
			now--
		}
		holder.(Args)["observedGeneration"] = now
		if _, isText := observed.(string); isText {
			holder.(Args)["observedGeneration"] = fmt.Sprint(now)
		}
	}
}
