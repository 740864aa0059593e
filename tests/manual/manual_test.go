package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	chartwave "github.com/chartwave/pulumi-chartwave"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

func pages(t *testing.T) map[string]Page {
	paths, err := fs.Glob(os.DirFS(tools.Root()), "docs/*.md")
	require.NoError(t, err)
	all := map[string]Page{}
	for _, path := range append(paths, "README.md", "CHANGELOG.md", "SECURITY.md") {
		// These two are the registry's, and repeat the README.
		if path != "docs/_index.md" && path != "docs/installation-configuration.md" {
			all[path] = Read(t, path)
		}
	}
	return all
}

func TestTheTypeScriptCompiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	require.NoError(t, os.CopyFS(filepath.Join(dir, "sdk"), os.DirFS(filepath.Join(tools.Root(), "sdk", "nodejs"))))
	require.NoError(t, os.Symlink(filepath.Join(tools.Root(), ".tools", "node", "node_modules"), filepath.Join(dir, "node_modules")))
	write("tsconfig.json", `{"include": ["*.ts"], "compilerOptions": {"strict": true, "noEmit": true, "target": "es2022", "module": "commonjs",
		"skipLibCheck": true, "paths": {"@chartwave/pulumi": ["./sdk"]}}}`)
	count := 0
	for path, page := range pages(t) {
		for i, code := range page.Code("typescript") {
			if !strings.HasPrefix(code, "import") {
				code = `import * as chartwave from "@chartwave/pulumi"; import * as pulumi from "@pulumi/pulumi"; ` + code
			}
			write(fmt.Sprintf("%s-%d.ts", filepath.Base(path), i+1), code)
			count++
		}
	}
	assert.NotZero(t, count)
	_, err := stack.Shell(dir, nil, "node_modules/.bin/tsc")
	assert.NoError(t, err)
}

func TestTheUnitTestUnderMocksPasses(t *testing.T) {
	dir := t.TempDir()
	node := filepath.Join(tools.Root(), ".tools", "node")
	require.NoError(t, os.CopyFS(filepath.Join(dir, "packages", "@chartwave", "pulumi"), os.DirFS(filepath.Join(node, "sdk", "bin"))), "run `make npm`")
	require.NoError(t, os.Symlink(filepath.Join(node, "node_modules"), filepath.Join(dir, "node_modules")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "shop.ts"), []byte(Read(t, "docs/ci.md").Code("typescript")[0]), 0o600))
	// The other test has checked its types.
	output, err := stack.Shell(dir, []string{"NODE_PATH=packages"}, "sh", "-ec",
		"node_modules/.bin/tsc --noCheck --module commonjs --target es2022 shop.ts; node --test-reporter tap shop.js")
	require.NoError(t, err)
	assert.Contains(t, output, "# pass 1")
}

func TestTheCommandsRun(t *testing.T) {
	count := 0
	for path, page := range pages(t) {
		for line := range strings.Lines(strings.Join(page.Code("sh"), "")) {
			if strings.HasPrefix(line, "chartwave ") {
				_, err := stack.Shell(tools.Root(), nil, "sh", "-ec", ".tools/bin/"+line)
				assert.NoError(t, err, path)
				count++
			}
		}
	}
	assert.NotZero(t, count)
}

func TestTheYAMLParses(t *testing.T) {
	for path, page := range pages(t) {
		for _, code := range page.Code("yaml") {
			var parsed map[string]any
			assert.NoError(t, yaml.UnmarshalStrict([]byte(code), &parsed), path)
		}
	}
}

func anchors(page Page) (found []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page.Prose(), -1) {
		found = append(found, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return found
}

func TestEveryLinkLeadsSomewhereAndTheIndexToEveryPage(t *testing.T) {
	all := pages(t)
	for path, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page.Prose(), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(filepath.Join(tools.Root(), target))
			if assert.NoError(t, err, path) && link[2] != "" {
				assert.Contains(t, anchors(all[target]), link[2], "%s links to %s", path, target)
			}
		}
		fromIndex, err := filepath.Rel("docs", path)
		require.NoError(t, err)
		assert.True(t, filepath.Base(path) == "README.md" || strings.Contains(string(all["docs/README.md"]), "("+fromIndex+")"), "the index lacks %s", path)
	}
}

func TestTroubleshootingHasTheErrorsOwnWords(t *testing.T) {
	source, err := stack.Shell(tools.Root(), nil, "sh", "-ec", `find provider -name '*.go' ! -name '*_test.go' -exec cat {} +`)
	require.NoError(t, err)
	pulumis := []string{"no resource plugin", "previously-imported resources", "error hook ... was not registered", "the stack is currently locked",
		"failed to load checkpoint"}
	errorTables, _, _ := strings.Cut(string(Read(t, "docs/troubleshooting.md")), "## Permissions")
	count := 0
	for _, row := range Page(errorTables).Rows() {
		for _, words := range Quoted(row[0]) {
			pattern := regexp.MustCompile(`"[^"\n]*` + strings.ReplaceAll(regexp.QuoteMeta(words), `\.\.\.`, `%\w`))
			assert.True(t, slices.Contains(pulumis, words) || pattern.MatchString(source), "no message has %q", words)
			count++
		}
	}
	assert.NotZero(t, count)
}

func TestTheTableHasHelmsFlagsAndOurInputs(t *testing.T) {
	help, err := stack.Shell(tools.Root(), nil, "sh", "-ec",
		`for verb in install upgrade; do .tools/bin/helm $verb --help | sed -n '/^Flags:/,/^Global Flags:/p'; done`)
	require.NoError(t, err)
	table := Read(t, "docs/helm-flags.md")
	flags := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(help, -1)
	require.NotEmpty(t, flags)
	for _, flag := range flags {
		assert.True(t, flag[1] == "--help" || strings.Contains(string(table), "`"+flag[1]+"`"), "the table lacks %s", flag[1])
	}
	var inputs []string
	for _, row := range Read(t, "docs/reference.md").Rows() {
		inputs = append(inputs, Quoted(row[0])...)
	}
	for _, row := range table.Rows() {
		for _, input := range Quoted(row[2]) {
			for name := range strings.SplitSeq(input, ".") {
				assert.Contains(t, inputs, name)
			}
		}
	}
}

func TestThePagesNameThisVersion(t *testing.T) {
	count := 0
	for path, page := range pages(t) {
		for _, named := range regexp.MustCompile(`chartwave@(\S+)`).FindAllStringSubmatch(string(page), -1) {
			assert.Equal(t, chartwave.Version(), named[1], path)
			count++
		}
	}
	assert.NotZero(t, count)
}

// TestTheArchitectureNamesTestsThatExist guards `make test-engine`, which runs them and would pass over one that has been renamed.
func TestTheArchitectureNamesTestsThatExist(t *testing.T) {
	source, err := stack.Shell(tools.Root(), nil, "sh", "-ec", `grep -ho '^func Test[A-Za-z0-9]*(' tests/e2e/*_test.go`)
	require.NoError(t, err)
	names := regexp.MustCompile("`(Test\\w+)`").FindAllStringSubmatch(string(Read(t, "docs/architecture.md")), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.Contains(t, source, "func "+name[1]+"(")
	}
}
