// Package explain prints a plan: as text, as JSON, as a picture, or as the reasons behind one object.
package explain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// Report is a planned release.
type Report struct {
	Release  object.Owner
	Chart    string
	Install  bool
	Plan     *plan.Plan
	Hooks    []*hooks.Hook
	Settings hooks.Settings
}

// Formats are the ways to print a report, by name.
var Formats = map[string]func(*Report) string{
	"text": (*Report).Text, "json": (*Report).JSON, "dot": (*Report).Dot, "mermaid": (*Report).Mermaid,
}

// when says at which point each event runs. Rollbacks are Helm's alone.
var when = []struct {
	event render.Event
	note  string
}{
	{render.PreInstall, "after crds/, before the waves"}, {render.PostInstall, "once everything is applied"},
	{render.PreUpgrade, "after crds/, before the waves"}, {render.PostUpgrade, "once everything is applied"},
	{render.Test, "once everything is ready, with hooks.test"},
	{render.PreDelete, "before anything is deleted"}, {render.PostDelete, "after everything is deleted"},
}

// name is an object as a report prints it: without the release's own namespace, and on one line.
func (r *Report) name(id object.ID) string {
	if id.Namespace == r.Release.Namespace {
		id.Namespace = ""
	}
	return text.Line(id.String())
}

// target is name for what an edge leads to.
func (r *Report) target(node *plan.Node) string {
	switch {
	case node.Gate:
		return text.Line(node.Label)
	case node.External:
		return "external " + r.name(node.ID)
	}
	return r.name(node.ID)
}

// Text lists the hooks by event and weight, and then the waves.
func (r *Report) Text() string {
	var out strings.Builder
	waves := r.Plan.Waves()
	fmt.Fprintf(&out, "Release %s of %s: %s in %s, %s\n", text.Line(r.Release.String()), text.Line(r.Chart),
		text.Count(len(r.Plan.Objects()), "object"), text.Count(len(waves), "wave"), text.Count(len(r.Hooks), "hook"))
	for _, w := range when {
		for i, batch := range hooks.Schedule(r.Hooks, w.event, r.Settings) {
			if i == 0 {
				fmt.Fprintf(&out, "\n%s hooks (%s)\n", w.event, w.note)
			}
			for _, hook := range batch {
				fmt.Fprintf(&out, "  weight %-3d %s", hook.Weight(), r.name(hook.Shown()))
				if len(batch) > 1 {
					out.WriteString("  (in parallel)")
				}
				out.WriteString(r.after(r.Plan.HookNeeds[hook.Object]) + "\n")
			}
		}
	}
	for i, node := range r.Plan.External {
		if i == 0 {
			out.WriteString("\nExternal (waited for, never changed)\n")
		}
		fmt.Fprintf(&out, "  %s\n", r.name(node.ID))
	}
	for i, wave := range waves {
		fmt.Fprintf(&out, "\nWave %d\n", i+1)
		for _, node := range wave {
			remark := r.after(node.Needs)
			if node.Stage == plan.CRDStage {
				remark = "  (from crds/)"
			}
			fmt.Fprintf(&out, "  %s%s\n", r.name(node.ID), remark)
		}
	}
	return out.String()
}

func (r *Report) after(edges []plan.Edge) string {
	var awaited []string
	for _, edge := range edges {
		if edge.On.External {
			awaited = slices.Insert(awaited, 0, r.target(edge.On))
		} else if edge.Until == plan.Ready && !edge.On.Is(object.CRD, object.Namespace) {
			awaited = append(awaited, r.target(edge.On))
		}
	}
	if len(awaited) > 3 {
		awaited = append(awaited[:2], fmt.Sprintf("%d more", len(awaited)-2))
	}
	if len(awaited) == 0 {
		return ""
	}
	return "  (after " + strings.Join(awaited, ", ") + ")"
}

type jsonEdge struct {
	On       object.ID  `json:"on"`
	Until    plan.Event `json:"until"`
	Reason   string     `json:"reason"`
	Soft     bool       `json:"soft,omitempty"`
	External bool       `json:"external,omitempty"`
}

type jsonNode struct {
	object.ID
	Source  string     `json:"source,omitempty"`
	Awaited bool       `json:"awaited"`
	Needs   []jsonEdge `json:"needs"`
	Dropped []jsonEdge `json:"dropped,omitempty"`
}

type jsonWave struct {
	Wave    int        `json:"wave"`
	Objects []jsonNode `json:"objects"`
}

type jsonBatch struct {
	Event   render.Event `json:"event"`
	Weight  int          `json:"weight"`
	Objects []object.ID  `json:"objects"`
	Needs   []jsonEdge   `json:"needs,omitempty"`
}

// JSON has all that Text has, and every edge.
func (r *Report) JSON() string {
	document := struct {
		Name      string      `json:"name"`
		Namespace string      `json:"namespace"`
		Chart     string      `json:"chart"`
		Hooks     []jsonBatch `json:"hooks"`
		Waves     []jsonWave  `json:"waves"`
		Gates     []jsonNode  `json:"gates,omitempty"`
		External  []object.ID `json:"external,omitempty"`
	}{Name: r.Release.Name, Namespace: r.Release.Namespace, Chart: r.Chart, Hooks: []jsonBatch{}, Waves: []jsonWave{}}
	for _, w := range when {
		for _, batch := range hooks.Schedule(r.Hooks, w.event, r.Settings) {
			entry := jsonBatch{Event: w.event, Weight: batch[0].Weight()}
			for _, hook := range batch {
				entry.Objects = append(entry.Objects, hook.Shown())
				entry.Needs = append(entry.Needs, jsonEdges(r.Plan.HookNeeds[hook.Object])...)
			}
			document.Hooks = append(document.Hooks, entry)
		}
	}
	for i, wave := range r.Plan.Waves() {
		document.Waves = append(document.Waves, jsonWave{Wave: i + 1, Objects: jsonNodes(wave)})
	}
	for _, node := range r.Plan.External {
		document.External = append(document.External, node.ID)
	}
	document.Gates = jsonNodes(slices.DeleteFunc(slices.Clone(r.Plan.Nodes), func(node *plan.Node) bool { return !node.Gate }))
	encoded, _ := json.MarshalIndent(document, "", "  ") // it has only strings, numbers and lists
	return string(encoded) + "\n"
}

func jsonEdges(edges []plan.Edge) []jsonEdge {
	converted := []jsonEdge{}
	for _, edge := range edges {
		converted = append(converted, jsonEdge{edge.On.ID, edge.Until, edge.Reason, edge.Soft, edge.On.External})
	}
	return converted
}

func jsonNodes(nodes []*plan.Node) []jsonNode {
	var converted []jsonNode
	for _, node := range nodes {
		converted = append(converted, jsonNode{node.ID, node.Source, node.Awaited, jsonEdges(node.Needs), jsonEdges(node.Dropped)})
	}
	return converted
}
