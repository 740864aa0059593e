// Helm charts as Pulumi resources: diffs, hooks and ordered rollouts that never block.
package chartwave
