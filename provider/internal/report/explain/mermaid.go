package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Mermaid is the picture as a Mermaid flowchart.
func (r *Report) Mermaid() string {
	p := r.picture()
	var out strings.Builder
	out.WriteString("---\nconfig: {flowchart: {wrappingWidth: 500, nodeSpacing: 35, rankSpacing: 70}}\n---\n" +
		"flowchart LR\n  classDef awaited fill:#dcecfb,color:#000\n  classDef unseen display:none\n")
	for i, g := range p.groups {
		fmt.Fprintf(&out, "  subgraph g%d [\"%s\"]\n", i, g.title)
		for _, b := range g.boxes {
			fmt.Fprintf(&out, "    n%d[\"%s\"]", b.id, b.label(escapeMermaid))
			if b.awaited {
				out.WriteString(":::awaited")
			}
			out.WriteString("\n")
		}
		out.WriteString("  end\n")
		if i > 0 {
			// Mermaid orders groups by the links of their boxes, and not by links between the groups.
			fmt.Fprintf(&out, "  %s ~~~ gap%d[\" \"]:::unseen ~~~ %s\n",
				p.looseBoxes(p.groups[i-1], func(a arrow) *box { return a.from }), i, p.looseBoxes(g, func(a arrow) *box { return a.to }))
		}
	}
	for _, a := range p.arrows {
		link := "-.->"
		if a.ready {
			link = "==>"
		}
		fmt.Fprintf(&out, "  n%d %s n%d\n", a.from.id, link, a.to.id)
	}
	return out.String()
}

// looseBoxes names the boxes of g that are at the given end of no arrow, or else its first.
func (p *picture) looseBoxes(g *group, end func(arrow) *box) string {
	var ids []string
	for _, b := range g.boxes {
		if !slices.ContainsFunc(p.arrows, func(a arrow) bool { return end(a) == b }) {
			ids = append(ids, fmt.Sprintf("n%d", b.id))
		}
	}
	return cmp.Or(strings.Join(ids, " & "), fmt.Sprintf("n%d", g.boxes[0].id))
}

// escapeMermaid writes all but plainly harmless characters as entities, since a label may hold HTML and Markdown.
func escapeMermaid(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -.×…", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
