// Package enginetest makes stack states and logs for tests.
package enginetest

import (
	"maps"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

const stack = "urn:pulumi:dev::test::"

// Chart is the URN of the chart with the given name.
func Chart(name string) engine.URN { return engine.URN(stack + engine.ChartType + "::" + name) }

// Declared is that chart as a program declares it.
func Declared(name string) engine.Declaration {
	return engine.Declaration{URN: Chart(name), Name: name, Identities: []engine.URN{Chart(name), engine.URN(stack + engine.ChartV4Type + "::" + name)}}
}

// URN is that of a resource whose parent has the given type.
func URN(parentType, resourceType, name string) engine.URN {
	return engine.URN(stack + parentType + "$" + resourceType + "::" + name)
}

// Value encodes fields as the engine would.
func Value(fields map[string]any) engine.Value {
	plain, err := object.Convert[map[string]any](fields)
	wire, again := structpb.NewStruct(plain)
	if err != nil || again != nil {
		panic(fields)
	}
	return engine.Struct(wire)
}

// State maps URNs to outputs.
type State map[engine.URN]map[string]any

// Outputs are what the Kubernetes provider returns for an object that it was given.
func Outputs(given, live object.Fields) map[string]any {
	outputs := maps.Clone(live)
	outputs["__inputs"], outputs["__fieldManager"] = given, given.Annotation(object.FieldManager)
	return outputs
}

// Object adds a Kubernetes resource, as it was last written.
func (s State) Object(parentType, prefix string, live object.Fields) State {
	id := live.ID()
	s[URN(parentType, "kubernetes:"+live.Str("apiVersion")+":"+id.Kind, prefix+":"+id.Path())] = Outputs(live, live)
	return s
}

// Release adds the Release part of a chart, whose release has its name and is in the namespace "ns".
func (s State) Release(name string, state part.State) State {
	state.Name, state.Namespace, state.Owner = name, "ns", Chart(name)
	outputs, _ := state.Inputs(map[string]any{"resourcePrefix": name, "attempt": 1, "revision": 1, "salt": "salt"})
	s[URN(engine.ChartType, part.ReleaseType, name)] = outputs
	return s
}

// Entries reads the state.
func (s State) Entries() []*engine.Entry {
	resources := map[string]any{}
	for urn, outputs := range s {
		resources[string(urn)] = map[string]any{"outputs": outputs}
	}
	return engine.Entries(Value(resources))
}

// Messages collects what is logged.
type Messages struct {
	mu    sync.Mutex
	lines []string
}

// Log writes to the messages.
func (m *Messages) Log() engine.Log {
	return engine.NewLog("", func(_ engine.Level, _ engine.URN, message string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.lines = append(m.lines, message)
	})
}

func (m *Messages) String() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.lines, "\n")
}
