package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
)

// Why prints the edges that lead to one object, given as KIND/NAME or KIND/NAMESPACE/NAME.
func (r *Report) Why(target string) (string, error) {
	named := func(id object.ID) bool {
		return strings.EqualFold(target, id.Kind+"/"+id.Name) || strings.EqualFold(target, id.Kind+"/"+id.Path()) ||
			strings.EqualFold(target, id.GroupKind().String()+"/"+id.Path())
	}
	var matches []*plan.Node
	var names, exact []string
	for _, node := range r.Plan.Objects() {
		names = append(names, node.Kind+"/"+node.Name)
		if named(node.ID) {
			matches, exact = append(matches, node), append(exact, node.GroupKind().String()+"/"+node.Path())
		}
	}
	switch {
	case len(matches) > 1:
		return "", fmt.Errorf("--why %s is ambiguous; give one of %s", target, text.List(exact))
	case len(matches) == 1:
		return r.chain(matches[0]), nil
	case slices.ContainsFunc(r.Hooks, func(hook *hooks.Hook) bool { return named(hook.ID) }):
		return "", fmt.Errorf("--why %s names a hook, which has no dependencies: hooks go by event and weight", target)
	}
	return "", fmt.Errorf("--why %s names no object of the chart; the nearest is %s", target, text.Nearest(target, names))
}

// maxIndent keeps a long chain from running off the screen.
const maxIndent = 12

func (r *Report) chain(target *plan.Node) string {
	var out, dropped strings.Builder
	wave := slices.IndexFunc(r.Plan.Waves(), func(wave []*plan.Node) bool { return slices.Contains(wave, target) })
	fmt.Fprintf(&out, "%s is in wave %d\n", r.name(target.ID), wave+1)
	if len(target.Needs) == 0 {
		out.WriteString("  It waits for nothing but Helm's kind order.\n")
	}
	shown := map[*plan.Node]bool{}
	var walk func(node *plan.Node, depth int)
	walk = func(node *plan.Node, depth int) {
		shown[node] = true
		for _, edge := range node.Dropped {
			fmt.Fprintf(&dropped, "  %s would have waited for %s\n", r.name(node.ID), r.describe(edge))
		}
		for _, edge := range node.Needs {
			fmt.Fprintf(&out, "%swaits for %s", strings.Repeat("  ", min(depth, maxIndent)), r.describe(edge))
			if shown[edge.On] && len(edge.On.Needs) > 0 {
				out.WriteString(" (see above)")
			}
			out.WriteString("\n")
			if !shown[edge.On] {
				walk(edge.On, depth+1)
			}
		}
	}
	walk(target, 1)
	if dropped.Len() > 0 {
		out.WriteString("\nDropped, since each would close a cycle:\n" + dropped.String())
	}
	return out.String()
}

func (r *Report) describe(edge plan.Edge) string {
	name, until := r.target(edge.On), string(edge.Until)
	if edge.Soft {
		until += ", for at most stuckSeconds"
	}
	return fmt.Sprintf("%s to be %s: %s", name, until, text.Line(edge.Reason))
}
