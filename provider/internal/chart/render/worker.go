package render

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

const (
	workerVariable   = "CHARTWAVE_TEMPLATE_WORKER"
	maxTemplateStack = 128 << 20
	// outOfMemory is also what Go's runtime says.
	outOfMemory = "out of memory"
)

type releaseOptions = chartutil.ReleaseOptions

type capabilities struct {
	KubeVersion chartutil.KubeVersion
	APIVersions []string
}

// Any program that can render is also its own worker, tests included. It becomes one here, before the rest of it
// has been set up.
func init() {
	if os.Getenv(workerVariable) == "" {
		return
	}
	log.SetOutput(io.Discard) // Helm's notices
	debug.SetMaxStack(maxTemplateStack)
	// Garbage is collected only as the limit nears, so that it never counts, and rarely takes time.
	debug.SetMemoryLimit(MaxTemplateMemory * 3 / 4)
	debug.SetGCPercent(400)
	w := worker{gob.NewEncoder(os.Stdout), gob.NewDecoder(os.Stdin)}
	for started := false; ; started = true {
		var work job
		if w.from.Decode(&work) != nil {
			os.Exit(0) // the parent has no more work, or is gone
		}
		if !started {
			start(work.OtherTimeZone)
		}
		var last message
		if err := safely.Call(func() (err error) {
			last.Rendered, err = w.work(work)
			return err
		}); err != nil {
			last.Problem = err.Error()
		}
		if w.to.Encode(last) != nil {
			os.Exit(1)
		}
	}
}

// start sets the time zone, and only then starts a goroutine, which reads the clock.
func start(otherTimeZone bool) {
	if otherTimeZone {
		time.Local = time.FixedZone("", int((400*24*time.Hour + 7*time.Hour + 7*time.Minute + 7*time.Second).Seconds()))
	}
	safely.Go(watchOver, func(err error) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	})
}

// watchOver returns when the worker must end: it has too much memory, or its parent was killed.
func watchOver() error {
	parent := os.Getppid()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	return wait.PollUntilContextCancel(context.Background(), 20*time.Millisecond, false, func(context.Context) (bool, error) {
		if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > MaxTemplateMemory {
			return true, errors.New(outOfMemory)
		}
		return os.Getppid() != parent, nil
	})
}

type worker struct {
	to   *gob.Encoder
	from *gob.Decoder
}

func (w worker) work(work job) (map[string]string, error) {
	chart, err := loader.LoadFiles(work.Files)
	if err != nil {
		return nil, err
	}
	given, _ := work.Values.unpack().(Values)
	if err := chartutil.ProcessDependenciesWithMerge(chart, given); err != nil {
		return nil, err
	}
	offered := chartutil.DefaultCapabilities.Copy()
	offered.KubeVersion, offered.APIVersions = work.Capabilities.KubeVersion, work.Capabilities.APIVersions
	values, err := chartutil.ToRenderValuesWithSchemaValidation(chart, given, work.Release, offered, work.SkipSchema)
	if err != nil {
		return nil, err
	}
	var files map[string]string
	if work.Lookup {
		files, err = engine.RenderWithClientProvider(chart, values, w)
	} else {
		files, err = engine.Render(chart, values)
	}
	if err != nil {
		return nil, err
	}
	return files, checkRenderSize(files)
}

// GetClientFor implements Helm's engine.ClientProvider. The parent knows which kinds are namespaced.
func (w worker) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return asker{worker: w, question: question{Kind: schema.FromAPIVersionAndKind(apiVersion, kind)}}, true, nil
}

// asker is as much of a client as Helm's lookup uses.
type asker struct {
	dynamic.ResourceInterface
	worker   worker
	question question
}

func (a asker) Namespace(namespace string) dynamic.ResourceInterface {
	a.question.Namespace = namespace
	return a
}

func (a asker) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	a.question.Name = name
	found, err := a.ask()
	if found == nil && err == nil {
		err = apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return &unstructured.Unstructured{Object: found}, err
}

func (a asker) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := a.ask()
	list := &unstructured.UnstructuredList{}
	list.SetUnstructuredContent(found)
	return list, err
}

func (a asker) ask() (found map[string]any, err error) {
	var reply answer
	if err := a.worker.to.Encode(message{Question: &a.question}); err != nil {
		return nil, err
	}
	if err := a.worker.from.Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Problem != "" {
		return nil, errors.New(reply.Problem)
	}
	return found, json.Unmarshal(reply.Found, &found)
}
