package safely

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicBecomesAnError(t *testing.T) {
	explode := func() error { panic("boom") }
	var group Group
	group.Go(explode)
	done := make(chan error)
	Go(explode, func(err error) { done <- err })
	_, started := Start(func() (int, error) { return 0, explode() })()
	for _, err := range []error{Call(explode), group.Wait(), <-done, started} {
		assert.ErrorContains(t, err, "chartwave has a bug, please report it: boom")
	}
}

func TestNoGoroutineStartsElsewhere(t *testing.T) {
	files := 0
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "safely.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		files++
		ast.Inspect(file, func(node ast.Node) bool {
			_, starts := node.(*ast.GoStmt)
			if name, ok := node.(*ast.Ident); ok {
				starts = name.Name == "errgroup" || name.Name == "WaitGroup"
			}
			return assert.False(t, starts, "%s must start its goroutines through this package", path)
		})
		return nil
	}))
	assert.Greater(t, files, 50)
}
