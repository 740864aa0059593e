package plan

import "slices"

// Defer puts a Service that exists behind the workloads whose pods it is about to select. What only needs it to exist
// no longer waits for it. It reports false, and changes nothing, if one of the workloads is declared to wait for it.
func (p *Plan) Defer(service *Node, workloads []*Node) bool {
	needsOnlyExistence := func(edge Edge) bool { return edge.On == service && edge.Until == Applied }
	seen := map[*Node]bool{}
	for pending := slices.Clone(workloads); len(pending) > 0; pending = pending[1:] {
		node := pending[0]
		if node == service {
			return false
		}
		if seen[node] {
			continue
		}
		seen[node], pending = true, append(pending, node.Follows...)
		for _, edge := range node.Needs {
			if !needsOnlyExistence(edge) {
				pending = append(pending, edge.On)
			}
		}
	}
	for _, node := range p.Nodes {
		node.Needs = slices.DeleteFunc(node.Needs, needsOnlyExistence)
	}
	service.Follows = workloads
	return true
}
