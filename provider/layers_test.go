package provider

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sources calls visit with each Go file of the provider that is no test, by its path below this folder.
func sources(t *testing.T, visit func(path string, file *ast.File)) {
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(filepath.Dir(path), "test") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err == nil {
			visit(strings.TrimPrefix(filepath.ToSlash(path), "internal/"), file)
		}
		return err
	}))
}

// layers are from the bottom up. A package may import its own layer, and those before it. The steps are in the order in which they run.
var layers = [][]string{
	{"common", "kube/object"}, {"kube"}, {"order"}, {"chart"}, {"release"}, {"pulumi"},
	{"steps/observe"}, {"steps/load"}, {"steps/decide"}, {"steps/check"}, {"steps/act"},
	{"run", "report"},
}

func isIn(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return isIn(path, layer...) })
}

func TestImportsFollowTheLayers(t *testing.T) {
	sources(t, func(path string, file *ast.File) {
		isOnTop := isIn(path, "cmd") || !strings.Contains(path, "/")
		assert.True(t, isOnTop || layerOf(path) >= 0, "%s is in no layer", path)
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if _, own, isOwn := strings.Cut(imported, "/provider/internal/"); isOwn && !isOnTop {
				assert.LessOrEqual(t, layerOf(own), layerOf(path), "%s imports %s, which is in a higher layer", path, own)
			}
			if strings.HasPrefix(imported, "helm.sh/") {
				assert.True(t, isIn(path, "chart/fetch", "chart/render", "chart/vocabulary", "release/record"), "%s imports Helm", path)
			}
		}
	})
}

// onlyIn fails for a selector, as in metav1.DeleteOptions, that is used outside the given folders and files.
func onlyIn(t *testing.T, selectors []string, allowed ...string) {
	found := 0
	sources(t, func(path string, file *ast.File) {
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok && fmt.Sprint(selector.X) != "slices" && slices.Contains(selectors, selector.Sel.Name) {
				found++
				assert.True(t, isIn(path, allowed...), "%s uses %s", path, selector.Sel.Name)
			}
			return true
		})
	})
	assert.Positive(t, found, "nothing is called %v any more", selectors)
}

// No request that changes anything can be made without its options.
func TestOnlyApplyWritesAndDeletes(t *testing.T) {
	onlyIn(t, []string{"CreateOptions", "UpdateOptions", "PatchOptions", "ApplyOptions"}, "kube/apply")
	onlyIn(t, []string{"DeleteOptions"}, "kube/apply/delete.go")
}

func TestOnlyTheBackendsAndTheStatesReaderKnowTheMode(t *testing.T) {
	onlyIn(t, []string{"Compact"}, "run/backend.go")
	onlyIn(t, []string{"Holder", "IsMember"}, "steps/act/children", "steps/act/compact", "pulumi/state", "pulumi/engine")
}
