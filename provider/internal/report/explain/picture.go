package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// A picture has a box for each kind in each wave, and an arrow from a box to those that wait for it. Kind order
// is left out, and so is an arrow that other arrows imply.

type box struct {
	id    int
	kind  string
	names []string
	// awaited boxes are drawn in colour.
	awaited bool
}

type group struct {
	title string
	hooks bool
	boxes []*box
}

type arrow struct {
	from, to *box
	// ready is false for an arrow that waits only until its source is applied.
	ready bool
}

type picture struct {
	groups []*group
	arrows []arrow
	count  int
}

const (
	namesShown = 4
	nameWidth  = 44
)

// label is the box's text as HTML, which both languages take. escape makes one line of it safe.
func (b *box) label(escape func(string) string) string {
	lines := b.lines()
	for i := range lines {
		lines[i] = escape(lines[i])
	}
	return "<b>" + lines[0] + "</b><br/>" + strings.Join(lines[1:], "<br/>")
}

func (b *box) lines() []string {
	lines := []string{b.kind}
	if len(b.names) > 1 {
		lines[0] += fmt.Sprintf(" × %d", len(b.names))
	}
	for i, name := range b.names {
		if i == namesShown-1 && len(b.names) > namesShown {
			return append(lines, fmt.Sprintf("and %d more", len(b.names)-i))
		}
		if runes := []rune(name); len(runes) > nameWidth {
			name = "…" + string(runes[len(runes)-nameWidth+1:])
		}
		lines = append(lines, name)
	}
	return lines
}

// place puts an object in the group's box for its kind.
func (p *picture) place(g *group, id object.ID) *box {
	i := slices.IndexFunc(g.boxes, func(b *box) bool { return b.kind == text.Line(id.Kind) })
	if i < 0 {
		i, g.boxes = len(g.boxes), append(g.boxes, &box{id: p.count, kind: text.Line(id.Kind)})
		p.count++
	}
	g.boxes[i].names = append(g.boxes[i].names, text.Line(id.Name))
	return g.boxes[i]
}

func (r *Report) picture() *picture {
	p := &picture{}
	pre, post := hooks.Around(r.Install)
	boxes, outside := map[*plan.Node]*box{}, &group{title: "External"}
	for _, node := range r.Plan.External {
		boxes[node] = p.place(outside, node.ID)
		boxes[node].awaited, p.groups = true, []*group{outside}
	}
	r.drawHooks(p, pre, boxes)
	for i, wave := range r.Plan.Waves() {
		g := &group{title: fmt.Sprintf("Wave %d", i+1)}
		for _, node := range wave {
			boxes[node] = p.place(g, node.ID)
			boxes[node].awaited = boxes[node].awaited || node.Awaited
		}
		p.groups = append(p.groups, g)
	}
	r.drawHooks(p, post, boxes)
	at := map[[2]*box]int{}
	for _, node := range r.Plan.Objects() {
		for _, edge := range throughGates(node) {
			ends := [2]*box{boxes[edge.On], boxes[node]}
			if _, ok := at[ends]; !ok && ends[0] != ends[1] {
				at[ends], p.arrows = len(p.arrows), append(p.arrows, arrow{from: ends[0], to: ends[1]})
			}
			if ends[0] != ends[1] && edge.Until == plan.Ready {
				p.arrows[at[ends]].ready = true
			}
		}
	}
	p.reduce()
	return p
}

func throughGates(node *plan.Node) []plan.Edge {
	var edges []plan.Edge
	for _, edge := range node.Needs {
		if edge.On.Gate {
			edges = append(edges, edge.On.Needs...)
		} else {
			edges = append(edges, edge)
		}
	}
	return edges
}

func (r *Report) drawHooks(p *picture, event render.Event, boxes map[*plan.Node]*box) {
	g := &group{title: string(event) + " hooks", hooks: true}
	for _, hook := range slices.Concat(hooks.Schedule(r.Hooks, event, r.Settings)...) {
		b := p.place(g, hook.Shown())
		b.awaited = hook.Is(object.Job, object.Pod)
		for _, edge := range r.Plan.HookNeeds[hook.Object] {
			p.arrows = append(p.arrows, arrow{from: boxes[edge.On], to: b, ready: true})
		}
	}
	if len(g.boxes) > 0 {
		p.groups = append(p.groups, g)
	}
}

// reduce drops each arrow for which there is a way round that waits at least as long.
func (p *picture) reduce() {
	for i := len(p.arrows) - 1; i >= 0; i-- {
		a, others := p.arrows[i], slices.Delete(slices.Clone(p.arrows), i, i+1)
		reached := map[*box]bool{}
		for queue := []*box{a.from}; len(queue) > 0; queue = queue[1:] {
			for _, other := range others {
				if other.from == queue[0] && !reached[other.to] && (other.from != a.from || other.ready || !a.ready) {
					reached[other.to], queue = true, append(queue, other.to)
				}
			}
		}
		if reached[a.to] {
			p.arrows = others
		}
	}
}
