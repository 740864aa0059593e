package patch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

func mergeStrategically(document []byte, changes map[string]any, typed runtime.Object) (object.Fields, error) {
	merge := func(changes map[string]any) (merged object.Fields, err error) {
		// The library panics on some lists that mix types.
		err = safely.Call(func() (err error) {
			merged, err = decodeBody(strategicpatch.StrategicMergePatch(document, encode(changes), typed))
			return err
		})
		return merged, err
	}
	merged, err := merge(changes)
	if err != nil {
		path := culprit(changes, func(part map[string]any) bool {
			_, err := merge(part)
			return err != nil
		})
		return nil, fmt.Errorf("at %s: %s", cmp.Or(strings.Join(path, "."), "its top"), text.FirstLine(err.Error()))
	}
	before, err := decodeBody(document, nil)
	if err != nil {
		return nil, err
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err == nil {
		keepOrder(before, merged, changes, meta)
	}
	return merged, err
}

// culprit finds the deepest field of a failing patch that fails by itself, since the library's errors name none.
func culprit(changes map[string]any, fails func(map[string]any) bool) []string {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if !fails(map[string]any{key: changes[key]}) {
			continue
		}
		below, _ := changes[key].(map[string]any)
		return append([]string{key}, culprit(below, func(part map[string]any) bool { return fails(map[string]any{key: part}) })...)
	}
	return nil
}

// keepOrder moves what a patch adds to a list behind what was there. The library puts it first, which would make a
// sidecar the pod's default container, and an environment variable precede those that it refers to.
func keepOrder(before, after, changes object.Fields, meta strategicpatch.LookupPatchMeta) {
	for key := range changes {
		if changes.Map(key) != nil {
			if below, _, err := meta.LookupPatchMetadataForStruct(key); err == nil {
				keepOrder(before.Map(key), after.Map(key), changes.Map(key), below)
			}
			continue
		}
		items, isList := after[key].([]any)
		replaces := slices.ContainsFunc(changes.List(key), func(item object.Fields) bool { return item.Str("$patch") == "replace" })
		if !isList || replaces || changes["$setElementOrder/"+key] != nil {
			continue
		}
		below, list, err := meta.LookupPatchMetadataForSlice(key)
		if err != nil || list.GetPatchMergeKey() == "" {
			continue
		}
		old, changed := before.List(key), changes.List(key)
		place := func(among []object.Fields, item any) int {
			name := fmt.Sprint(object.At(item, list.GetPatchMergeKey()))
			if i := slices.IndexFunc(among, func(other object.Fields) bool { return fmt.Sprint(other[list.GetPatchMergeKey()]) == name }); i >= 0 {
				return i
			}
			return len(among)
		}
		slices.SortStableFunc(items, func(a, b any) int { return place(old, a) - place(old, b) })
		for _, item := range after.List(key) {
			if i, j := place(old, map[string]any(item)), place(changed, map[string]any(item)); i < len(old) && j < len(changed) {
				keepOrder(old[i], item, changed[j], below)
			}
		}
	}
}
