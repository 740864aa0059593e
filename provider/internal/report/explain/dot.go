package explain

import (
	"fmt"
	"html"
	"strings"
)

// Dot is the picture in Graphviz's language.
func (r *Report) Dot() string {
	p := r.picture()
	var out strings.Builder
	out.WriteString("digraph plan {\n  graph [rankdir=LR, newrank=true, fontname=Helvetica, nodesep=0.15, ranksep=0.5, " +
		"style=\"rounded,filled\", color=\"#c8ccd0\"]\n" +
		"  node [shape=box, style=\"rounded,filled\", fillcolor=white, color=\"#8c959f\", fontname=Helvetica, fontsize=10]\n" +
		"  edge [color=\"#0b5cad\"]\n" +
		"  label=\"Blue boxes are awaited. A solid arrow waits until its source is ready, a dashed one until it is applied.\"\n  fontsize=10\n")
	for i, g := range p.groups {
		fill := "#f3f5f7"
		if g.hooks {
			fill = "#fff6dd"
		}
		fmt.Fprintf(&out, "  subgraph cluster_%d {\n    label=%q\n    fontsize=14\n    fillcolor=%q\n", i, g.title, fill)
		for _, b := range g.boxes {
			fmt.Fprintf(&out, "    n%d [label=<%s>", b.id, b.label(escapeDot))
			if b.awaited {
				out.WriteString(`, fillcolor="#dcecfb"`)
			}
			out.WriteString("]\n")
		}
		out.WriteString("  }\n")
	}
	for _, a := range p.arrows {
		style := `penwidth=1.6`
		if !a.ready {
			style = `style=dashed, color="#8c959f"`
		}
		fmt.Fprintf(&out, "  n%d -> n%d [%s]\n", a.from.id, a.to.id, style)
	}
	// Unseen nodes between the groups keep them in order, from left to right.
	for i := 1; i < len(p.groups); i++ {
		fmt.Fprintf(&out, "  gap%d [style=invis, shape=point, width=0]\n", i)
		for _, b := range p.groups[i-1].boxes {
			fmt.Fprintf(&out, "  n%d -> gap%d [style=invis, weight=0]\n", b.id, i)
		}
		for _, b := range p.groups[i].boxes {
			fmt.Fprintf(&out, "  gap%d -> n%d [style=invis, weight=0]\n", i, b.id)
		}
	}
	return out.String() + "}\n"
}

func escapeDot(s string) string { return html.EscapeString(strings.ReplaceAll(s, `\`, `\\`)) }
