package engine

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

var diffKinds = map[plugin.DiffKind]pulumirpc.PropertyDiff_Kind{
	plugin.DiffAdd: pulumirpc.PropertyDiff_ADD, plugin.DiffDelete: pulumirpc.PropertyDiff_DELETE, plugin.DiffUpdate: pulumirpc.PropertyDiff_UPDATE,
}

// DiffInputs compares a resource's inputs field by field, as the engine would. The diff shows the input named bookkeeping only if it shows
// no other: with nothing to show, the engine prints the whole resource. hidden are the resource's HideDiffs.
func DiffInputs(req *pulumirpc.DiffRequest, bookkeeping string, hidden []string) (*pulumirpc.DiffResponse, error) {
	// A value that only turns secret must be no change, or the diff would show it as the old one.
	options := plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: false, KeepResources: true}
	olds, err := plugin.UnmarshalProperties(req.GetOldInputs(), options)
	if err != nil {
		return nil, err
	}
	news, err := plugin.UnmarshalProperties(req.GetNews(), options)
	if err != nil {
		return nil, err
	}
	changes := olds.Diff(news)
	if !changes.AnyChanges() {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	}
	details := plugin.NewDetailedDiffFromObjectDiff(changes, true)
	if slices.ContainsFunc(slices.Collect(maps.Keys(details)), func(path string) bool { return path != bookkeeping && !isBelow(path, hidden) }) {
		delete(details, bookkeeping)
	}
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, HasDetailedDiff: true, DetailedDiff: map[string]*pulumirpc.PropertyDiff{}}
	for path, change := range details {
		response.DetailedDiff[path] = &pulumirpc.PropertyDiff{Kind: diffKinds[change.Kind], InputDiff: true}
	}
	for _, key := range changes.ChangedKeys() {
		response.Diffs = append(response.Diffs, string(key))
	}
	return response, nil
}

// isBelow reports whether a property path is one of parents, or leads through one. All of them were printed from parsed paths.
func isBelow(path string, parents []string) bool {
	parsed, _ := resource.ParsePropertyPath(path)
	return slices.ContainsFunc(parents, func(parent string) bool {
		above, _ := resource.ParsePropertyPath(parent)
		return above.Contains(parsed)
	})
}
