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
	"text/template"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"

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
	KubeVersion              chartutil.KubeVersion
	APIVersions, Unavailable []string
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
	safely.Go(watchOver, func(err error) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	})
	for {
		var work job
		if w.from.Decode(&work) != nil {
			os.Exit(0) // the parent has no more work, or is gone
		}
		var last message
		functions := template.FuncMap{}
		if work.Lookup {
			functions["lookup"] = w.lookup
		}
		if err := safely.Call(func() (err error) {
			last, err = execute(work, functions)
			return err
		}); err != nil {
			last = message{Trace: last.Trace, Problem: err.Error()}
		}
		if w.to.Encode(last) != nil {
			os.Exit(1)
		}
	}
}

// watchOver returns when the worker must end: it has too much memory, or its parent was killed.
func watchOver() error {
	parent := os.Getppid()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	return wait.PollUntilContextCancel(context.Background(), 20*time.Millisecond, false, func(context.Context) (bool, error) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > MaxTemplateMemory {
			return true, errors.New(outOfMemory)
		}
		return os.Getppid() != parent, nil
	})
}

type worker struct {
	to   *gob.Encoder
	from *gob.Decoder
}

// lookup is the template function, which gives an empty map for what is not there.
func (w worker) lookup(apiVersion, kind, namespace, name string) (found map[string]any, err error) {
	var reply answer
	if err := w.to.Encode(message{Question: &question{schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name}}); err != nil {
		return nil, err
	}
	if err := w.from.Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Problem != "" {
		return nil, errors.New(reply.Problem)
	}
	if err := json.Unmarshal(reply.Found, &found); err != nil || found != nil {
		return found, err
	}
	if name == "" {
		return map[string]any{"items": []any{}}, nil
	}
	return map[string]any{}, nil
}
